"""Softmax and cross-entropy over a few classes. Torch is several times slower along a short row."""

import torch
from torch import Tensor


def softmax(logits: Tensor) -> Tensor:
    return logits.T.contiguous().softmax(0).T


def cross_entropy(logits: Tensor, labels: Tensor, weight: Tensor | None = None) -> Tensor:
    return torch.nn.functional.nll_loss(logits.T.contiguous().log_softmax(0).T, labels, weight)
