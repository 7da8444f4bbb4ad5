"""Between the arrays of `Contents` and what PyG and DGL store."""

from typing import Any

import numpy as np
import scipy.sparse as sp
import torch

from benchmark.formats.limits import require_at_most


def from_stored(value: Any) -> Any:
    """An array or a sparse matrix. None for a value that is neither a tensor nor a flat list."""
    if isinstance(value, list) and all(isinstance(x, str | int | float) for x in value):
        value = np.array(value)
    if isinstance(value, np.ndarray):
        return value
    if not isinstance(value, torch.Tensor):
        return None
    if value.layout != torch.strided:
        entries = value.detach().cpu().to_sparse_coo().coalesce()
        return sp.coo_array((from_stored(entries.values()), entries.indices()), shape=value.shape)
    require_at_most(value.numel(), "values in one array")
    return (value.float() if value.dtype == torch.bfloat16 else value).numpy(force=True)


def to_stored(array: Any) -> torch.Tensor | list[str]:
    """A tensor of its own for numbers, and a list for text."""
    if array.dtype.kind in "biuf":
        return torch.from_numpy(np.array(array, order="C"))
    return [str(value) for value in array]
