"""Paired significance tests over seeds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from benchmark.arrays import Floats

ALPHA = 0.05


@dataclass(frozen=True)
class Difference:
    """A mean difference, its 95% interval, and the two-sided p-value against zero."""

    mean: float
    low: float
    high: float
    p: float


def paired_t_test(differences: Floats, test_to_train: float = 0.0) -> Difference:
    """Test (k,) paired differences, for k of 2 or more.

    Random splits of one dataset overlap, so their results vary less than independent ones would.
    Nadeau and Bengio (2003) correct for that by scaling the variance by 1/k + n_test/n_train. With
    `test_to_train` at 0 this is the plain paired t-test.
    """
    count, mean = len(differences), float(differences.mean())
    error = math.sqrt(differences.var(ddof=1) * (1 / count + test_to_train))
    if error == 0:
        return Difference(mean, mean, mean, p=float(mean == 0))
    margin = float(stdtrit(count - 1, 1 - ALPHA / 2)) * error
    p = 2 * float(stdtr(count - 1, -abs(mean) / error))
    return Difference(mean, mean - margin, mean + margin, p)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment, which bounds the chance of any false rejection."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    stepped = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(stepped))
    return [float(p) for p in adjusted]


def efficiency(gain: float, added_mib: float) -> float | None:
    """Points of AUC-PRC gained per MiB added to the graph. Undefined when nothing is added."""
    return 100 * gain / added_mib if added_mib > 0 else None
