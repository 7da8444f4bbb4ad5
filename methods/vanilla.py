from torch import Tensor

from benchmark.nn.losses import cross_entropy
from benchmark.plugins.method import LossMethod
from benchmark.protocol.task import Task


class Vanilla(LossMethod):
    """The backbone with nothing done about imbalance: the reference in every comparison."""

    name = "vanilla"

    def loss(self, logits: Tensor, labels: Tensor, task: Task) -> Tensor:
        return cross_entropy(logits, labels)
