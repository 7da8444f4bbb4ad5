"""Imbalance imposed on the training labels, as in the many-class literature."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from benchmark.arrays import Ints
from benchmark.errors import BenchmarkError, unknown
from benchmark.graph.labelled import Part

SHAPES = ("step", "long-tail")


@dataclass(frozen=True)
class Imbalance:
    """The largest class keeps `factor` times as many training labels as the smallest.

    `step` cuts the last half of the classes alike. `long-tail` cuts them in a geometric series,
    from the largest class to the smallest.
    """

    shape: str
    factor: float

    @classmethod
    def parse(cls, text: str) -> Self:
        shape, _, number = text.partition(":")
        if shape not in SHAPES:
            raise unknown("imbalance", shape, SHAPES)
        try:
            factor = float(number)
        except ValueError:
            factor = math.nan
        if not 1 <= factor < math.inf:
            raise BenchmarkError(f"Imbalance {text!r} needs a factor of 1 or more, as in step:10.")
        return cls(shape, factor)

    def __str__(self) -> str:
        return f"{self.shape}:{self.factor:g}"

    def impose(self, parts: Ints, labels: Ints, rng: np.random.Generator) -> Ints:
        """The split with the surplus training labels left unused. Their nodes stay in the graph."""
        train = np.flatnonzero(parts == Part.TRAIN)
        parts = parts.copy()
        for label, kept in enumerate(self._limits(np.bincount(labels[train]))):
            parts[rng.permutation(train[labels[train] == label])[kept:]] = Part.UNUSED
        return parts

    def _limits(self, counts: Ints) -> Ints:
        classes = len(counts)
        if self.shape == "step":
            depth = (np.arange(classes) >= classes - classes // 2).astype(float)
        else:
            depth = np.argsort(np.argsort(-counts, kind="stable")) / (classes - 1)
        largest = counts[depth == 0].max()
        limits: Ints = np.maximum(1, np.round(largest / self.factor**depth)).astype(np.int64)
        return limits
