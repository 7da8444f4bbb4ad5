"""Handing `--set NAME=VALUE` to the methods and datasets that it is meant for."""

from collections.abc import Collection, Iterator, Mapping
from itertools import product
from typing import Any

from benchmark.errors import BenchmarkError, unknown


class Assignments:
    """`epochs` goes to every owner that has such a parameter, `flashgan.epochs` to one of them."""

    def __init__(self, values: Mapping[str, Any], owners: Mapping[str, Collection[str]]) -> None:
        self.values, self.owners = values, owners
        for key, value in values.items():
            owner, _, name = key.rpartition(".")
            if owner and owner not in owners:
                raise unknown("method or dataset of this study", owner, owners)
            known = owners[owner] if owner else {n for names in owners.values() for n in names}
            if name not in known:
                raise unknown(f"parameter of {owner or 'this study'}", name, known)
            if value == []:
                raise BenchmarkError(f"{key} has no value.")

    def sweep(self, owner: str) -> Iterator[dict[str, Any]]:
        """The owner's values: once, or once for each combination where some are lists."""
        chosen = {
            name: self.values[key]
            for name in self.owners[owner]
            for key in (name, f"{owner}.{name}")
            if key in self.values
        }
        choices = [value if isinstance(value, list) else [value] for value in chosen.values()]
        return (dict(zip(chosen, values, strict=True)) for values in product(*choices))
