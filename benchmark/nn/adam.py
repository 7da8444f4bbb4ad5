"""Adam, straight on torch's fused kernel.

`torch.optim` imports the compiler stack on first use, which costs a worker a second and 100 MB, and
its bookkeeping takes longer than the step on a small graph.
"""

from collections.abc import Iterable

import torch
from torch import Tensor


class Adam:
    def __init__(
        self,
        parameters: Iterable[Tensor],
        learning_rate: float,
        betas: tuple[float, float] = (0.9, 0.999),
        decay: float = 0.0,
    ) -> None:
        self.parameters = [parameter for parameter in parameters if parameter.requires_grad]
        self.learning_rate, self.betas, self.decay = learning_rate, betas, decay
        self.state = [
            (torch.zeros_like(p), torch.zeros_like(p), p.new_zeros(())) for p in self.parameters
        ]

    def minimise(self, loss: Tensor) -> None:
        """Take one step. Only this optimiser's parameters get gradients; unused ones stay put."""
        gradients = torch.autograd.grad(loss, self.parameters, allow_unused=True)
        used = [
            (parameter, gradient.contiguous(), *state)
            for parameter, gradient, state in zip(
                self.parameters, gradients, self.state, strict=True
            )
            if gradient is not None
        ]
        parameters, grads, means, squares, steps = map(list, zip(*used, strict=True))
        with torch.no_grad():
            torch._foreach_add_(steps, 1)
            torch._fused_adam_(
                parameters,
                grads,
                means,
                squares,
                [],
                steps,
                lr=self.learning_rate,
                beta1=self.betas[0],
                beta2=self.betas[1],
                weight_decay=self.decay,
                eps=1e-8,
                amsgrad=False,
                maximize=False,
            )
