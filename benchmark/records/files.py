"""Writing files so that a reader sees the old one or the new one, never a part."""

import os
import uuid
from pathlib import Path

from benchmark.errors import BenchmarkError


def write_atomically(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise BenchmarkError(f"Cannot write {path}: {error.strerror}.") from None
