"""Statistics over the reviews of each user or each product, named as in the paper's tables."""

from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy.special import entr

from benchmark.arrays import Floats
from benchmark.reviews.corpus import Corpus
from benchmark.reviews.similarity import within_groups
from benchmark.reviews.text import tf_idf

Columns: TypeAlias = dict[str, Any]
RANK_DECAY = 1.5


class Behaviour:
    """`kind` is `user` or `product`. Every statistic has a value for each node of that kind."""

    def __init__(self, corpus: Corpus, kind: str) -> None:
        self.corpus, self.reviews = corpus, corpus.reviews
        self.owner, self.count = corpus.owner(kind), corpus.count(kind)
        self.review_count = np.bincount(self.owner)
        self.stars = self.reviews["stars"].groupby(self.owner)
        self.days = self.reviews["day"].groupby(self.owner)

    def total(self, values: Any) -> Floats:
        return np.bincount(self.owner, values).astype(np.float64)

    def mean(self, values: Any) -> Floats:
        return self.total(values) / self.review_count

    @cached_property
    def star_counts(self) -> Columns:
        return {f"{n}-star": self.total(self.reviews["stars"] == n) for n in range(1, 6)}

    @property
    def high_share(self) -> Floats:
        return self.mean(self.reviews["stars"] >= 4)

    @property
    def low_share(self) -> Floats:
        return self.mean(self.reviews["stars"] <= 2)

    @property
    def rating_entropy(self) -> Floats:
        return _entropy(np.column_stack(list(self.star_counts.values())))

    @cached_property
    def days_active(self) -> Floats:
        return (self.days.max() - self.days.min()).to_numpy(np.float64)

    @property
    def gap_entropy(self) -> Floats:
        """Of the days between consecutive reviews, in bins that double: 0, 1, 2-3, 4-7, ..."""
        day = self.reviews["day"].to_numpy()
        order = np.lexsort((day, self.owner))
        owner = self.owner[order]
        same = owner[1:] == owner[:-1]
        _, bins = np.frexp(np.diff(day[order])[same])
        counts = np.zeros((self.count, bins.max(initial=0) + 1))
        np.add.at(counts, (owner[1:][same], bins), 1)
        return _entropy(counts)

    @property
    def most_in_a_day(self) -> Floats:
        daily = self.reviews.groupby([self.owner, "day"]).size()
        return np.asarray(daily.groupby(level=0).max(), np.float64)

    def deviations(self) -> Columns:
        """From the product's mean stars. A product's earlier reviews weigh more."""
        by_product = self.reviews.groupby("product")
        deviation = (self.reviews["stars"] - by_product["stars"].transform("mean")).abs()
        weight = by_product["day"].rank(method="min") ** -RANK_DECAY
        return {"RD_weighted_sum": self.total(deviation * weight), **self.summed("RD", deviation)}

    def self_similarity(self) -> Columns:
        highest, mean = within_groups(tf_idf(self.corpus.reading.counts), self.owner)
        return {"RCS_max": highest, "RCS_avg": mean}

    def summed(self, name: str, values: Any) -> Columns:
        return {f"{name}_sum": self.total(values), f"{name}_avg": self.mean(values)}

    @property
    def monthly_kurtosis(self) -> Floats:
        """Excess kurtosis of the reviews per 30 days, from the first review to the last."""
        month = (self.reviews["day"] - self.days.transform("min")) // 30
        counts = pd.Series(self.owner).groupby([self.owner, month.to_numpy()]).size()
        owner = counts.index.get_level_values(0).to_numpy()
        months = self.days_active // 30 + 1
        mean, quiet = self.review_count / months, months - np.bincount(owner)
        second, fourth = (
            (np.bincount(owner, (counts.to_numpy() - mean[owner]) ** power) + quiet * mean**power)
            / months
            for power in (2, 4)
        )
        return np.asarray(
            np.divide(fourth, second**2, where=second > 0, out=np.full_like(mean, 3)) - 3
        )


def _entropy(counts: Floats) -> Floats:
    """Of each row, in bits."""
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    return np.asarray(entr(shares).sum(1) / np.log(2))
