"""Names for the array types that the project passes around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Csr: TypeAlias = csr_array
Features: TypeAlias = Floats | Csr


def dense(features: Features) -> Floats:
    return features if isinstance(features, np.ndarray) else features.toarray()
