"""What a method adds to a graph."""

from dataclasses import dataclass
from typing import Self

from benchmark.graph.graph import size_mib
from benchmark.protocol.task import Task


@dataclass(frozen=True)
class Growth:
    """Synthetic nodes of a given `width`, and their undirected edges.

    `held_out_edges` of those reach a target node without a training label.
    """

    nodes: int = 0
    width: int = 0
    edges: int = 0
    held_out_edges: int = 0

    @classmethod
    def between(cls, original: Task, augmented: Task) -> Self:
        before, after = original.graph, augmented.graph
        held_out = augmented.held_out
        return cls(
            nodes=after.target_count - before.target_count,
            width=after.target_features.shape[1],
            edges=(after.directed_edge_count - before.directed_edge_count) // 2,
            held_out_edges=sum(
                int(held_out[matrix[before.target_count :].indices].sum())
                for relation, matrix in after.target_relations()
                if relation.within_type
            ),
        )

    @property
    def mib(self) -> float:
        return size_mib(2 * self.edges, self.nodes * self.width)

    @property
    def held_out_share(self) -> float | None:
        return self.held_out_edges / self.edges if self.edges else None
