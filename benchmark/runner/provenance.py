"""Which software made a record."""

import platform
import subprocess
from functools import cache
from importlib.metadata import PackageNotFoundError, distribution, version
from pathlib import Path

from pydantic_core import from_json

PACKAGES = ("imbgraph", "torch", "numba", "numpy", "scipy", "optuna", "xgboost")


@cache
def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in PACKAGES:
        try:
            found[package] = version(package)
        except PackageNotFoundError:
            continue
    return found


@cache
def commit() -> str | None:
    """The commit of a checkout, marked if it has edits, or the one that pip installed from."""
    root = Path(__file__).parents[2]
    try:
        if (root / ".git").exists():
            command = ["git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
            return subprocess.run(command, cwd=root, capture_output=True, text=True).stdout.strip()
        origin = from_json(distribution("imbgraph").read_text("direct_url.json") or "{}")
    except (OSError, PackageNotFoundError):
        return None
    return origin.get("vcs_info", {}).get("commit_id")  # type: ignore[no-any-return]
