"""The built-in datasets. A wheel installs them here; a checkout keeps them in `datasets/`."""

from pathlib import Path

_root = Path(__file__).parents[2]
if (_root / "pyproject.toml").is_file():
    __path__.append(str(_root / "datasets"))
