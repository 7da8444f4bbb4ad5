"""ImGAGN's GraphGenerator (section 3.2.1)."""

import numpy as np
import torch
from torch import Tensor, nn

from benchmark.arrays import Features, dense
from benchmark.protocol.task import Task

from .links import Links

NOISE_WIDTH, HIDDEN_WIDTH = 100, 200


class Generator(nn.Module):
    """From noise to each synthetic node's mix of anchors: the training nodes of its class.

    If synthetic nodes × anchors would pass `max_links`, the anchors are a sample of those.
    """

    def __init__(self, task: Task, ratio: float, max_links: int, rng: np.random.Generator) -> None:
        super().__init__()
        shortfall = task.shortfall(ratio)
        per_class = max(2, max_links // (sum(shortfall.values()) * len(shortfall)))
        members = [np.sort(rng.permutation(task.members(label))[:per_class]) for label in shortfall]
        self.anchor_ids = np.concatenate(members)
        self.anchors = torch.as_tensor(self.anchor_ids)
        self.labels = np.repeat(list(shortfall), list(shortfall.values()))
        self.block_shapes = list(zip(shortfall.values(), map(len, members), strict=True))
        self.coordinates = [_coordinates(task.graph.target_features[nodes]) for nodes in members]
        self.layers = nn.Sequential(
            nn.Linear(NOISE_WIDTH, HIDDEN_WIDTH),
            nn.Tanh(),
            nn.Linear(HIDDEN_WIDTH, HIDDEN_WIDTH),
            nn.Tanh(),
            nn.Linear(HIDDEN_WIDTH, len(self.anchors)),
            nn.Tanh(),
        )

    def forward(self) -> list[Tensor]:
        """Equation 2, a block for each class."""
        rows, columns = map(list, zip(*self.block_shapes, strict=True))
        outputs = self.layers(torch.randn(len(self.labels), NOISE_WIDTH)).split(rows)
        return [part.split(columns, dim=1)[index].softmax(1) for index, part in enumerate(outputs)]

    def distance(self, blocks: list[Tensor]) -> Tensor:
        """L_di: the mean squared distance from a synthetic node to an anchor, in linear time."""
        terms = []
        for mix, real in zip(blocks, self.coordinates, strict=True):
            terms.append(mean_squared_distance(mix @ real, real))
        return torch.stack(terms).mean()


def join(blocks: list[Tensor]) -> tuple[Tensor, Links]:
    """The whole mix, and a link wherever a weight is above the mean (or is the only one)."""
    linked = [(block > 1 / block.shape[1]) | (block.shape[1] == 1) for block in blocks]
    if len(blocks) == 1:
        return blocks[0], Links(linked[0])
    return torch.block_diag(*blocks), Links(torch.block_diag(*linked))


def mean_squared_distance(left: Tensor, right: Tensor) -> Tensor:
    """The mean of |l − r|² over all pairs."""
    squares = left.square().sum() / len(left) + right.square().sum() / len(right)
    return squares - 2 * left.mean(0) @ right.mean(0)


def _coordinates(features: Features) -> Tensor:
    """The rows in as few columns as keep their distances, scaled to a mean squared spread of 1."""
    points = torch.as_tensor(dense(features))
    points = points - points.mean(0)
    if points.shape[1] > len(points):
        points = torch.linalg.qr(points.T, mode="r").R.T
    return points / (points.square().sum() / len(points)).sqrt().clamp_min(1e-12)
