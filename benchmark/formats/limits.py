"""How large a graph may be, and how much a file of a given size may unpack to."""

from pathlib import Path
from zipfile import ZipFile, is_zipfile

from benchmark.errors import BenchmarkError
from benchmark.graph.graph import MIB

MOST = {
    "nodes": 50_000_000,
    "edges": 1_000_000_000,
    "feature columns": 10_000_000,
    "values in one array": 2_000_000_000,
    "classes": 1_000,
    "rows": 1_000_000_000,
    "columns": 20_000,
    "bytes": 32 * 2**30,
}
ALWAYS_ALLOWED = 512 * MIB
MOST_INFLATION = 300


def require_at_most(count: int, what: str, owner: object = None) -> None:
    if count > MOST[what]:
        subject = "There are" if owner is None else f"{owner} has"
        raise BenchmarkError(f"{subject} {count:,} {what}, and the limit is {MOST[what]:,}.")


def allowance(path: Path) -> int:
    """The bytes of memory that a file can honestly account for."""
    return max(ALWAYS_ALLOWED, MOST_INFLATION * path.stat().st_size)


def require_within_allowance(size: int, path: Path) -> None:
    if size > allowance(path):
        raise BenchmarkError(
            f"Its {path.stat().st_size:,} bytes declare {size // MIB:,} MiB of data, and the limit "
            f"for a file of that size is {allowance(path) // MIB:,} MiB. If that is no mistake, "
            "open it in Python and pass the graph to benchmark.load."
        )


def require_modest_archive(path: Path) -> None:
    """Readers of a zip archive stop at the size that each member declares."""
    if not is_zipfile(path):
        raise BenchmarkError("It is not the zip archive that np.savez and torch.save write.")
    with ZipFile(path) as archive:
        require_within_allowance(sum(member.file_size for member in archive.infolist()), path)
