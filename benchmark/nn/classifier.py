"""A backbone trained on the labels alone, under some loss."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import torch
from torch import Tensor

from benchmark.arrays import Ints
from benchmark.nn.backbones.base import Backbone
from benchmark.nn.losses import cross_entropy
from benchmark.nn.trainer import Model
from benchmark.nn.training import Training
from benchmark.protocol.task import Task

Loss: TypeAlias = Callable[[Tensor, Tensor], Tensor]
"""Maps the training nodes' logits and labels to a number."""


class Classifier(Model):
    def __init__(
        self, task: Task, backbone: type[Backbone], training: Training, loss: Loss = cross_entropy
    ) -> None:
        super().__init__()
        self.graph = backbone.arrange(task.graph)
        self.backbone = backbone(self.graph, task.class_count, training)
        self.view = self.backbone.view(self.graph, task.train.nodes)
        self.labels = torch.as_tensor(task.train.labels)
        self.criterion = loss

    def loss(self, epoch: int) -> Tensor:
        return self.criterion(self.backbone(self.view), self.labels)

    def predictor(self, nodes: Ints) -> Callable[[], Tensor]:
        return partial(self.backbone, self.backbone.view(self.graph, nodes))
