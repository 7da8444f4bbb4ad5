"""Holding a loaded file against the counts that were published for it."""

from collections.abc import Mapping

from benchmark.errors import BenchmarkError

UNTRIED = "The real file has not been tried: the loader is tested on a stand-in in its layout."


def require_counts(name: str, found: Mapping[str, int], published: Mapping[str, int]) -> None:
    for what, count in published.items():
        if found.get(what, 0) != count:
            raise BenchmarkError(
                f"The file of {name} has {found.get(what, 0):,} {what}, but {count:,} were "
                "published. To use it all the same, give its path as the dataset."
            )
