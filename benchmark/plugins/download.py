"""Files that datasets download on first use."""

import os
from dataclasses import dataclass
from pathlib import Path

import pooch

from benchmark.errors import BenchmarkError


def data_folder() -> Path:
    return Path(os.environ.get("BENCHMARK_DATA") or pooch.os_cache("imbgraph")).expanduser()


@dataclass(frozen=True)
class Download:
    """A file at `url`, kept under its own name in `folder` of the data folder."""

    folder: str
    url: str
    sha256: str

    @property
    def path(self) -> Path:
        return data_folder().absolute() / self.folder / self.url.rpartition("/")[2]

    def fetch(self) -> Path:
        """The file's path, once it is there and intact."""
        if not self.path.exists():
            self._download()
        elif pooch.file_hash(self.path) != self.sha256:
            raise BenchmarkError(
                f"{self.path} is damaged: its SHA-256 is not {self.sha256}.\n"
                f"Delete it to download it again from {self.url}"
            )
        return self.path

    def _download(self) -> None:
        name, folder = self.path.name, self.path.parent
        mend = f"Get it from {self.url} and put it in {folder}"
        try:
            pooch.retrieve(self.url, self.sha256, name, folder, progressbar=True)
        except ValueError:
            raise BenchmarkError(f"{name} arrived damaged: wrong SHA-256.\n{mend}") from None
        except OSError as error:
            cause = type(error).__name__
            raise BenchmarkError(f"Could not download {name} ({cause}).\n{mend}") from None
