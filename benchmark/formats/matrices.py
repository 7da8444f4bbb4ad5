"""The `.mat` and `.npz` layouts in which public graphs are shared."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.io import loadmat

from benchmark.arrays import Csr, Ints, dense
from benchmark.graph.graph import Graph
from benchmark.graph.labelled import LabelledGraph, Part


def read_mat(path: Path) -> LabelledGraph:
    """`Attributes`, `Network` and `Label`."""
    file = loadmat(path, spmatrix=False)
    return _labelled(Graph.plain(dense(file["Attributes"]), file["Network"]), file["Label"])


def read_npz(path: Path) -> LabelledGraph:
    """CSR parts `adj_*` and `attr_*` with `labels`, or an edge list with masks."""
    with np.load(path, allow_pickle=False) as file:
        if "adj_indptr" in file:
            return _labelled(Graph.plain(_csr(file, "attr"), _csr(file, "adj")), file["labels"])
        masks = [file[f"{part}_masks"] for part in ("train", "val", "test")]
        splits = np.select(masks, [Part.TRAIN, Part.VALIDATION, Part.TEST], Part.UNUSED)
        graph = Graph.plain(file["node_features"], file["edges"].T)
        return _labelled(graph, file["node_labels"], splits)


def _csr(file: Mapping[str, Any], prefix: str) -> Csr:
    parts = tuple(file[f"{prefix}_{part}"] for part in ("data", "indices", "indptr"))
    return sp.csr_array(parts, shape=file[f"{prefix}_shape"])


def _labelled(graph: Graph, labels: Ints, splits: Ints | None = None) -> LabelledGraph:
    labels = labels.ravel().astype(np.int64)
    classes = [str(label) for label in range(labels.max() + 1)]
    return LabelledGraph(graph, labels, classes, splits=splits)
