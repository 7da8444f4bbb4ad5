from benchmark.plugins.method import Augmenter
from benchmark.plugins.run import Run
from benchmark.protocol.task import Task


class Oversampling(Augmenter):
    """Copies minority nodes, each with all of its edges."""

    name = "oversampling"

    def augment(self, task: Task, run: Run) -> Task:
        sources, labels = task.draw_sources(self.ratio, run.rng)
        return task.with_nodes(task.graph.target_features[sources], labels, task.edges_of(sources))
