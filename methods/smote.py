import numpy as np
import scipy.sparse as sp
from pydantic import Field

from benchmark.parameters import Range
from benchmark.plugins.method import Augmenter
from benchmark.plugins.run import Run
from benchmark.protocol.task import Task

from ._nearest import draw_partners


class Smote(Augmenter):
    """Interpolates between two close minority nodes, and copies the first one's edges."""

    name = "smote"
    citation = "Chawla et al. 2002, SMOTE: Synthetic Minority Over-sampling Technique"
    search_space = {"neighbours": Range(1, 10)}

    neighbours: int = Field(default=5, ge=1)
    """The second node is one of this many nearest training nodes of the same class."""

    def augment(self, task: Task, run: Run) -> Task:
        features = task.graph.target_features
        sources = task.draw_sources(self.ratio, run.rng)
        partners = draw_partners(task, features, sources, self.neighbours, run.rng)
        gaps = sp.diags_array(run.rng.random(len(partners), np.float32))
        mixed = features[sources.nodes] + gaps @ (features[partners] - features[sources.nodes])
        return task.with_nodes(mixed, sources.labels, task.edges_of(sources.nodes))
