"""Small graphs as users have them, and the same as the product should read them."""

import numpy as np
import scipy.sparse as sp
import torch
from torch_geometric.data import Data

from benchmark.graph.graph import Graph
from benchmark.graph.labelled import LabelledGraph

COUNT = 80


def arrays():
    """Features of very different units, edges in one direction, and 16 rare nodes."""
    rng = np.random.default_rng(0)
    y = (rng.permutation(COUNT) < 16).astype(np.int64)
    columns = [rng.normal(1000 + 50 * y, 20), rng.lognormal(0, 3, COUNT), rng.random(COUNT) < 0.3]
    pairs = np.argwhere(np.triu(rng.random((COUNT, COUNT)) < 0.06, 1)).T
    return np.column_stack(columns).astype(np.float32), pairs, y


def adjacency():
    _, pairs, _ = arrays()
    return sp.csr_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(COUNT, COUNT))


def plain(sparse=False):
    x, pairs, y = arrays()
    return LabelledGraph(Graph.plain(sp.csr_array(x) if sparse else x, pairs), y, ["0", "1"])


def pyg(**changes):
    x, pairs, y = map(torch.tensor, arrays())
    return Data(**{"x": x, "edge_index": pairs, "y": y, **changes})


def shop():
    """Three node types, text ids, groups, unlabelled users, and two relations that are equal."""
    x, pairs, y = arrays()
    rng = np.random.default_rng(1)
    bought = np.arange(COUNT), rng.integers(9, size=COUNT)
    features = {"user": x, "item": rng.normal(size=(9, 2)), "city": np.empty((4, 0))}
    edges = {
        ("user", "knows", "user"): pairs,
        ("user", "buys", "item"): bought,
        ("user", "rates", "item"): bought,
        ("item", "from", "city"): (np.arange(9), np.arange(9) % 3),
    }
    names = ["007", "NA", "=1+1", "synthetic-0", *(f"u{n}" for n in range(4, COUNT))]
    return LabelledGraph(
        Graph.build(features, edges, "user"),
        np.where(np.arange(COUNT) % 10 == 9, -1, y),
        ["ok", "fraud"],
        groups=np.arange(COUNT) // 2,
        ids={"user": np.array(names, object)},
        feature_names={"user": ["balance", "turnover", "new"]},
    )
