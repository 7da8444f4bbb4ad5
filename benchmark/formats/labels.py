"""Labels as arrays hold them: numbers, truth values, text or one-hot rows."""

from typing import Any

import numpy as np

from benchmark.arrays import Ints, dense
from benchmark.errors import BenchmarkError
from benchmark.formats.contents import numbered
from benchmark.formats.limits import require_at_most
from benchmark.graph.labelled import UNLABELLED


def read_labels(given: Any, noted_classes: list[str]) -> tuple[Ints, list[str]]:
    """A negative number, NaN or empty text is no label. `noted_classes` count if they still fit."""
    values = _one_per_node(given)
    if values.dtype.kind in "biuf":
        values = values.astype(np.float64)
        known = ~(np.isnan(values) | (values < 0))
        if len(odd := np.flatnonzero(known & ((values != np.floor(values)) | (values > 2**53)))):
            raise BenchmarkError(f"The label of node {odd[0]}, {values[odd[0]]}, is not a class.")
        values = np.where(known, values, UNLABELLED).astype(np.int64)
    else:
        known = values != ""
    found, positions = np.unique(values[known], return_inverse=True)
    require_at_most(len(found), "classes")
    if len(found) < 2:
        raise BenchmarkError(
            "The labels hold fewer than two classes. A negative label marks an unlabelled node."
        )
    classes, numbers = [str(value) for value in found], numbered(noted_classes)
    if set(found.tolist()) <= set(numbers):
        classes = noted_classes
        positions = np.array([numbers.index(value) for value in found])[positions]
    labels = np.full(len(values), UNLABELLED, np.int64)
    labels[known] = positions
    return labels, classes


def _one_per_node(given: Any) -> Any:
    if given.ndim == 2:
        require_at_most(given.shape[1], "classes")
    values: Any = dense(given)
    if values.ndim == 1 or values.shape[1:] == (1,):
        return values.ravel()
    if values.ndim == 2 and np.isin(values, (0, 1)).all() and (values.sum(axis=1) <= 1).all():
        return np.where(values.any(axis=1), values.argmax(axis=1), UNLABELLED)
    raise BenchmarkError(f"The labels have shape {values.shape}. Each node can have one class.")
