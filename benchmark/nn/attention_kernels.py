"""Numba kernels of edge attention. They go over each row once, and keep one float per edge."""

from functools import cache

import numpy as np

from benchmark.arrays import Floats, Ints
from benchmark.nn.simd import Kernel, add_scaled, compiled, dot, exp_of_negative, load, store, zeros

ZERO, ONE = np.float32(0), np.float32(1)
NO_EDGES = np.float32(-1e30)
"""The log-mass of a row without edges. It is finite, so that differences of it are not NaN."""
SMALLEST_EXPONENT = np.float32(-60)


@cache
def forward_kernel(key_width: int, value_width: int, slope: float) -> Kernel:
    leak = np.float32(slope)

    def forward(
        indptr: Ints,
        indices: Ints,
        weights: Floats,
        queries: Floats,
        keys: Floats,
        values: Floats,
        shares: Floats,
        out: Floats,
        log_mass: Floats,
    ) -> None:
        for row in range(len(out)):
            start, stop = indptr[row], indptr[row + 1]
            query = load(queries, row, key_width)
            for edge in range(start, stop):
                score = dot(query, load(keys, indices[edge], key_width))
                shares[edge] = max(score, leak * score)
            top = NO_EDGES
            for edge in range(start, stop):
                top = max(top, shares[edge] if weights[edge] > ZERO else NO_EDGES)
            mass = ZERO
            for edge in range(start, stop):
                exponent = min(max(shares[edge] - top, SMALLEST_EXPONENT), ZERO)
                shares[edge] = weights[edge] * exp_of_negative(exponent)
                mass += shares[edge]
            scale = ONE / mass if mass > ZERO else ZERO
            total = zeros(value_width)
            for edge in range(start, stop):
                share = shares[edge] * scale
                shares[edge] = share
                total = add_scaled(total, share, load(values, indices[edge], value_width))
            store(out, row, total)
            log_mass[row] = top + np.log(mass) if mass > ZERO else NO_EDGES

    return compiled(forward, key_width, value_width, slope)


@cache
def backward_kernel(key_width: int, value_width: int, slope: float, tied: bool) -> Kernel:
    """With `tied`, keys and values are one matrix, and `grad_values` takes both gradients."""
    leak = np.float32(slope)

    def backward(
        indptr: Ints,
        indices: Ints,
        queries: Floats,
        keys: Floats,
        values: Floats,
        shares: Floats,
        out: Floats,
        grad_out: Floats,
        grad_log_mass: Floats,
        grad_scores: Floats,
        grad_queries: Floats,
        grad_keys: Floats,
        grad_values: Floats,
    ) -> None:
        for row in range(len(out)):
            start, stop = indptr[row], indptr[row + 1]
            query, grad = load(queries, row, key_width), load(grad_out, row, value_width)
            # The softmax's sum over the row is grad · out, so it needs no pass of its own.
            baseline = dot(grad, load(out, row, value_width)) - grad_log_mass[row]
            for edge in range(start, stop):
                gain = dot(grad, load(values, indices[edge], value_width)) - baseline
                grad_scores[edge] = shares[edge] * gain
            grad_query = zeros(key_width)
            for edge in range(start, stop):
                node, grad_score = indices[edge], grad_scores[edge]
                key = load(keys, node, key_width)
                if leak != ONE:
                    grad_score *= ONE if dot(query, key) > ZERO else leak
                grad_query = add_scaled(grad_query, grad_score, key)
                grad_value = add_scaled(load(grad_values, node, value_width), shares[edge], grad)
                if tied:
                    grad_value = add_scaled(grad_value, grad_score, query)
                else:
                    grad_key = load(grad_keys, node, key_width)
                    store(grad_keys, node, add_scaled(grad_key, grad_score, query))
                store(grad_values, node, grad_value)
            store(grad_queries, row, grad_query)

    return compiled(backward, key_width, value_width, slope, tied)
