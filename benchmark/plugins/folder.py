"""A folder of plugins as a package that travels with each job.

Its source is read once. Workers need no shared disk, and an edit during a study changes nothing.
"""

import hashlib
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.abc import SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_loader
from pathlib import Path
from typing import Any, Self

from benchmark.errors import BenchmarkError


@dataclass(frozen=True)
class PluginFolder(SourceLoader):
    """`files` maps a module's name after the package's to its path, and `sources` that to text."""

    files: dict[str, str]
    sources: dict[str, bytes]

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not folder.is_dir():
            raise BenchmarkError(f"There is no plugin folder {folder}.")
        paths = dict(_modules(folder, ""))
        sources = {
            str(path): path.read_bytes() if path.is_file() else b"" for path in paths.values()
        }
        return cls({name: str(path) for name, path in paths.items()}, sources).install()

    @cached_property
    def package(self) -> str:
        return f"imbgraph_plugins_{hashlib.sha256(repr(self.sources).encode()).hexdigest()[:12]}"

    def install(self) -> Self:
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _installed, (self.files, self.sources)

    def find_spec(self, name: str, *_: Any, **__: Any) -> ModuleSpec | None:
        ours = name.startswith(self.package) and name.removeprefix(self.package) in self.files
        return spec_from_loader(name, self) if ours else None

    def get_filename(self, name: str) -> str:
        return self.files[name.removeprefix(self.package)]

    def get_data(self, path: str) -> bytes:
        return self.sources[path]


def installed_folders() -> list[PluginFolder]:
    return [finder for finder in sys.meta_path if isinstance(finder, PluginFolder)]


def _installed(files: dict[str, str], sources: dict[str, bytes]) -> PluginFolder:
    return PluginFolder(files, sources).install()


def _modules(folder: Path, package: str) -> Iterator[tuple[str, Path]]:
    yield package, folder / "__init__.py"
    for path in sorted(folder.iterdir()):
        if (path / "__init__.py").is_file():
            yield from _modules(path, f"{package}.{path.name}")
        elif path.suffix == ".py" and path.stem != "__init__":
            yield f"{package}.{path.stem}", path
