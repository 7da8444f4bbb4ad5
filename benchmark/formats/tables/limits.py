"""The largest tables that are read."""

from benchmark.errors import BenchmarkError

LIMITS = {
    "bytes": 32 * 2**30,
    "nodes": 50_000_000,
    # Twice this still fits the graph's 32-bit indices.
    "rows": 500_000_000,
    "columns": 20_000,
    "values": 2_000_000_000,
    "sparse columns": 10_000_000,
    "classes": 1_000,
}


def require_within(owner: object, count: int, unit: str) -> None:
    if count > LIMITS[unit]:
        raise BenchmarkError(f"{owner} has {count:,} {unit}, and the limit is {LIMITS[unit]:,}.")
