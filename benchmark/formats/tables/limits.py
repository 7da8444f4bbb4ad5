"""The largest tables that are read."""

from benchmark.errors import BenchmarkError
from benchmark.formats.limits import MOST

LIMITS = {
    **MOST,
    "rows": MOST["edges"],
    "values": MOST["values in one array"],
    "columns": 20_000,
    "bytes": 32 * 2**30,
}


def require_within(owner: object, count: int, unit: str) -> None:
    if count > LIMITS[unit]:
        raise BenchmarkError(f"{owner} has {count:,} {unit}, and the limit is {LIMITS[unit]:,}.")
