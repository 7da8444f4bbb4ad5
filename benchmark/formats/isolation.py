"""Readers written in C trust their input, so they run in a process that may crash.

That process can take no more memory than the file accounts for, where the system lets us say so.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import psutil

from benchmark.errors import BenchmarkError
from benchmark.formats.contents import Contents
from benchmark.formats.limits import allowance
from benchmark.graph.graph import MIB


def isolated(
    reader: Callable[[Path], Contents], path: Path, imports: Callable[[], object] | None = None
) -> Contents:
    """`reader(path)`. What `imports` loads does not count towards the limit on memory."""
    environment = {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"}
    child = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=pickle.dumps((reader, path, imports)),
        capture_output=True,
        env=os.environ | environment,
        check=False,
    )
    answer = (
        _damaged(path, "its reader crashed") if child.returncode else pickle.loads(child.stdout)
    )
    if isinstance(answer, Contents):
        return answer
    raise answer


def _damaged(path: Path, symptom: str) -> BenchmarkError:
    return BenchmarkError(
        f"It is damaged, or unpacks to more than {allowance(path) // MIB:,} MiB, the limit for a "
        f"file of its size ({symptom})."
    )


def _serve() -> None:
    with os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)
        reader, path, imports = pickle.load(sys.stdin.buffer)
        try:
            if imports:
                imports()
            if sys.platform == "linux":
                process = psutil.Process()
                most = process.memory_info().vms + allowance(path)
                process.rlimit(psutil.RLIMIT_AS, (most, most))
            answer = reader(path)
        except BenchmarkError as error:
            answer = error
        except Exception as error:
            answer = _damaged(path, type(error).__name__)
        pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)


if __name__ == "__main__":
    _serve()
