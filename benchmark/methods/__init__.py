"""The built-in methods. A wheel installs them here; a checkout keeps them in `methods/`."""

from pathlib import Path

_root = Path(__file__).parents[2]
if (_root / "pyproject.toml").is_file():
    __path__.append(str(_root / "methods"))
