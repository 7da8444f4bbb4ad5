import torch
from torch import Tensor

from benchmark.nn.losses import cross_entropy
from benchmark.plugins.method import LossMethod
from benchmark.protocol.task import Task


class Reweight(LossMethod):
    """Weights each class in the loss by the inverse of its frequency."""

    name = "reweight"
    citation = "Elkan 2001, The Foundations of Cost-Sensitive Learning"

    def loss(self, logits: Tensor, labels: Tensor, task: Task) -> Tensor:
        weights = torch.as_tensor(1 / task.class_sizes, dtype=logits.dtype)
        return cross_entropy(logits, labels, weight=weights)
