"""From a run's scores to its metrics. This is the only place that reads test labels."""

from dataclasses import dataclass

import numpy as np

from benchmark.analysis.metrics import best_threshold, binary_metrics, multiclass_metrics
from benchmark.arrays import Floats, Ints
from benchmark.graph.labelled import Part
from benchmark.protocol.problem import Problem


@dataclass(frozen=True)
class Scorecard:
    """`scores` and `parts` are in the data's order."""

    problem: Problem
    parts: Ints
    scores: Floats

    @property
    def threshold(self) -> float | None:
        """The decision threshold of a two-class problem, chosen on validation."""
        if self.scores.ndim > 1:
            return None
        validation = self.parts == Part.VALIDATION
        return best_threshold(self.problem.data.labels[validation] == 1, self.scores[validation])

    def metrics(self, part: Part) -> dict[str, float]:
        labels, chosen = self.problem.data.labels, self.parts == part
        if (threshold := self.threshold) is not None:
            return binary_metrics(labels[chosen], self.scores[chosen], threshold)
        sizes = np.bincount(labels[self.parts == Part.TRAIN])
        minority = (sizes < sizes.max()) | (sizes.min() == sizes.max())
        return multiclass_metrics(labels[chosen], self.scores[chosen], minority)
