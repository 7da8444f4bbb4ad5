"""How near each kernel comes to what this machine can do."""

import numpy as np
import torch

from benchmark.nn.attention import attend
from benchmark.nn.dense import matmul
from benchmark.nn.sparse import Sparse
from perf.backbones import load
from perf.measuring import in_own_process, median_seconds, print_table

WIDTH = 64
ROW_BYTES = 4 * WIDTH


def time_kernels():
    edges = Sparse.of(load("tolokers", "gcn")[1].graph.adjacency)
    x, queries = (torch.randn(edges.shape[0], WIDTH).mul(0.3).requires_grad_() for _ in range(2))
    weight, square = torch.randn(WIDTH, WIDTH), np.ones((2048, 2048), np.float32)

    def both_ways(name, forward, rows_forward, rows_backward):
        out, count = forward(), edges.pattern.entry_count
        backward = median_seconds(lambda: torch.autograd.grad(out, x, out, retain_graph=True), 0.3)
        return {
            f"{name}, forward": [median_seconds(forward, 0.3) / count, rows_forward],
            f"{name}, backward": [backward / count, rows_backward],
        }

    # A backward pass reads and writes the row of the gradient; attention's also reads the row of x.
    sparse = both_ways("Sparse product", lambda: edges @ x, 1, 2)
    sparse |= both_ways("Attention", lambda: attend(edges, queries, x, x).mean, 1, 3)
    source = x.detach().numpy().view(np.uint8)
    return {
        "sparse": sparse,
        "streaming": source.nbytes / median_seconds(source.max, 0.3),
        "dense": 2 * x.numel() * WIDTH / median_seconds(lambda: matmul(x, weight), 0.3),
        "blas": 2 * len(square) ** 3 / median_seconds(lambda: square @ square, 0.3),
    }


def limits():
    found = in_own_process(time_kernels)
    streaming, blas, dense = (found[name] / 1e9 for name in ("streaming", "blas", "dense"))
    rows = []
    for name, (seconds, moved) in found["sparse"].items():
        rate = moved * ROW_BYTES / seconds / 1e9
        rows.append((name, f"{seconds * 1e9:.1f}", f"{rate:.0f} GB/s", f"{rate / streaming:.0%}"))
    rows.append(("Dense product, n × 64 × 64", "", f"{dense:.0f} GFLOP/s", f"{dense / blas:.0%}"))
    title = (
        f"Kernels on `tolokers`. Reading the same matrix in order runs at {streaming:.0f} GB/s, "
        f"and a large BLAS product at {blas:.0f} GFLOP/s"
    )
    print_table(title, ["Kernel", "ns an edge", "Rate", "Of that limit"], rows)
