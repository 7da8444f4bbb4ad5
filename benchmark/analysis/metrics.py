"""Metrics. `labels` is (n,). `scores` is (n, classes), or (n,) for the rare one of two classes."""

import numpy as np

from benchmark.arrays import Floats, Ints, Mask

METRICS = (
    "auc_prc",
    "auc_roc",
    "f1",
    "precision",
    "recall",
    "accuracy",
    "macro_f1",
    "balanced_accuracy",
    "g_mean",
    "recall_at_k",
    "f1_at_half",
)


def primary_metric(class_count: int) -> str:
    """The metric that chooses epochs and settings, and on which methods are compared."""
    return "auc_prc" if class_count == 2 else "macro_f1"


def selection_score(labels: Ints, scores: Floats) -> float:
    """The primary metric, from (n, classes) scores."""
    if scores.shape[1] == 2:
        return average_precision(labels == 1, scores[:, 1])
    return float(_per_class(labels, scores.argmax(1), scores.shape[1])[2].mean())


def average_precision(positive: Mask, scores: Floats) -> float:
    hits, flagged, _ = _curve(positive, scores)
    return float(np.diff(hits, prepend=0) @ (hits / flagged) / hits[-1])


def auc_roc(positive: Mask, scores: Floats) -> float:
    hits, flagged, _ = _curve(positive, scores)
    misses = flagged - hits
    return float(np.trapezoid(np.r_[0, hits], np.r_[0, misses]) / (hits[-1] * misses[-1]))


def recall_at_k(positive: Mask, scores: Floats) -> float:
    """Recall among the k highest scores, k being the number of positives. Ties share the places."""
    hits, flagged, _ = _curve(positive, scores)
    return float(np.interp(hits[-1], np.r_[0, flagged], np.r_[0, hits]) / hits[-1])


def best_threshold(positive: Mask, scores: Floats) -> float:
    """The cut with the best F1 for `scores >= cut`, halfway to the next lower score."""
    hits, flagged, levels = _curve(positive, scores)
    best = int(np.argmax(hits / (flagged + hits[-1])))
    return (float(levels[best]) + float(levels[min(best + 1, len(levels) - 1)])) / 2


def binary_metrics(labels: Ints, scores: Floats, threshold: float) -> dict[str, float]:
    flagged = (scores.astype(np.float64) >= threshold).astype(np.int64)
    at_half = _per_class(labels, (scores >= 0.5).astype(np.int64), 2)[2][1]
    return {
        **_ranking_metrics(labels == 1, scores),
        **_decision_metrics(labels, flagged, np.array([False, True])),
        "f1_at_half": float(at_half),
    }


def multiclass_metrics(labels: Ints, scores: Floats, minority: Mask) -> dict[str, float]:
    """Ranking metrics, precision, recall and F1 are means over the `minority` classes."""
    rankings = [_ranking_metrics(labels == c, scores[:, c]) for c in np.flatnonzero(minority)]
    means = {name: float(np.mean([each[name] for each in rankings])) for name in rankings[0]}
    return {**means, **_decision_metrics(labels, scores.argmax(1), minority)}


def _ranking_metrics(positive: Mask, scores: Floats) -> dict[str, float]:
    return {
        "auc_prc": average_precision(positive, scores),
        "auc_roc": auc_roc(positive, scores),
        "recall_at_k": recall_at_k(positive, scores),
    }


def _decision_metrics(labels: Ints, predicted: Ints, minority: Mask) -> dict[str, float]:
    precision, recall, f1 = _per_class(labels, predicted, len(minority))
    return {
        "f1": float(f1[minority].mean()),
        "precision": float(precision[minority].mean()),
        "recall": float(recall[minority].mean()),
        "accuracy": float(np.mean(labels == predicted)),
        "macro_f1": float(f1.mean()),
        "balanced_accuracy": float(recall.mean()),
        "g_mean": float(recall.prod() ** (1 / len(recall))),
    }


def _per_class(labels: Ints, predicted: Ints, class_count: int) -> tuple[Floats, Floats, Floats]:
    """Precision, recall and F1 of each class. A class that is never predicted has precision 0."""
    actual, claimed, hits = (
        np.bincount(values, minlength=class_count)
        for values in (labels, predicted, labels[labels == predicted])
    )
    return hits / np.maximum(claimed, 1), hits / actual, 2 * hits / (actual + claimed)


def _curve(positive: Mask, scores: Floats) -> tuple[Ints, Ints, Floats]:
    """At each distinct score, from the top: the positives and the nodes at or above it, and it."""
    order = np.argsort(scores)[::-1]
    ranked = scores[order]
    ends = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))
    return positive[order].astype(np.int64).cumsum()[ends], ends + 1, ranked[ends]
