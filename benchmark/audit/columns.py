"""How well a single feature column ranks the rare class."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from benchmark.arrays import Floats, Ints, dense
from benchmark.audit.question import Question

SAMPLE_PER_CLASS = 20_000
MOST_SPARSE_COLUMNS = 2_000
MOST_CODES = 20
SHORTLIST = 10


class Column(NamedTuple):
    """A column's AUC-PRC on the training nodes, where it was chosen, and on the held-out ones."""

    name: str
    fitted: float
    held_out: float


class _Rule(NamedTuple):
    fitted: float
    column: int
    score: Callable[[Floats], Floats]


def best_columns(question: Question) -> list[Column]:
    """The columns that do best on the training nodes, the best first."""
    data, graph = question.data, question.data.graph
    names = data.column_names(graph.target) if graph.target in data.feature_names else None
    rules = sorted(_best_rules(question), key=lambda rule: -rule.fitted)[:SHORTLIST]
    chosen = dense(graph.target_features[:, [rule.column for rule in rules]])
    return [
        Column(
            f"column {rule.column} (from 0)" if names is None else f"column {names[rule.column]!r}",
            rule.fitted,
            question.auc_prc(rule.score(values)),
        )
        for rule, values in zip(rules, chosen.T, strict=True)
    ]


def _best_rules(question: Question) -> Iterator[_Rule]:
    nodes, weights = _sample(question)
    sample = sp.csc_array(question.data.graph.target_features[nodes])
    totals = weights.sum(1)
    columns = np.arange(sample.shape[1])
    if sp.issparse(question.data.graph.target_features):
        # A column that is zero for nearly all of both classes ranks nothing.
        filled = ((weights / totals[:, None]) @ (sample != 0)).max(0)
        columns = np.sort(np.argsort(-filled, kind="stable")[:MOST_SPARSE_COLUMNS])
    for column in columns:
        stored = slice(*sample.indptr[column : column + 2])
        present = weights[:, sample.indices[stored]]
        # All the zeros enter as one node with their joint weight.
        zeros = np.maximum(totals - present.sum(1), 0)
        levels, level_of = np.unique(np.r_[sample.data[stored], 0], return_inverse=True)
        rare, common = np.array([np.bincount(level_of, row) for row in np.c_[present, zeros]])
        yield _best_rule(int(column), levels, rare, np.maximum(rare + common, 1e-6))


def _best_rule(column: int, levels: Floats, rare: Floats, sizes: Floats) -> _Rule:
    """High values, low values or, as a status code would need, each value's own rare share."""

    def rare_share(values: Floats) -> Floats:
        return np.interp(values, levels, rare / sizes)

    def fitted(score: Callable[[Floats], Floats]) -> _Rule:
        order = np.argsort(-score(levels))
        precision = rare[order].cumsum() / sizes[order].cumsum()
        return _Rule(float(rare[order] @ precision / rare.sum()), column, score)

    scores: list[Callable[[Floats], Floats]] = [np.positive, np.negative]
    if 2 < len(levels) <= MOST_CODES:
        scores.append(rare_share)
    return max(map(fitted, scores), key=lambda rule: rule.fitted)


def _sample(question: Question) -> tuple[Ints, Floats]:
    """Training nodes, and a (2, nodes) array of the rare and common ones that each stands for."""
    rng = np.random.default_rng(0)
    weights = np.zeros((2, len(question.rare)))
    for row, side in zip(weights, (question.rare, ~question.rare), strict=True):
        members = np.flatnonzero(side & question.train)
        drawn = rng.choice(members, min(len(members), SAMPLE_PER_CLASS), replace=False)
        row[drawn] = len(members) / len(drawn)
    nodes = np.flatnonzero(weights.any(0))
    return nodes, weights[:, nodes]
