"""A linear layer whose input may be sparse."""

import torch
from torch import Tensor, nn

from benchmark.nn.sparse import Sparse


def glorot(*shape: int) -> nn.Parameter:
    bound = (6 / sum(shape[-2:])) ** 0.5
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))


def affine(x: Tensor | Sparse, weight: Tensor, bias: Tensor) -> Tensor:
    return x @ weight + bias if isinstance(x, Sparse) else torch.addmm(bias, x, weight)


class Linear(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = glorot(inputs, outputs)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor | Sparse) -> Tensor:
        return affine(x, self.weight, self.bias)
