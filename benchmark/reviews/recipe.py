"""What a recipe says: the columns to read, and the labels, features and edges made of them."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import pandas as pd

from benchmark.arrays import Csr, Ints
from benchmark.reviews.behaviour import Columns
from benchmark.reviews.corpus import Corpus
from benchmark.reviews.fields import Field


class Recipe(ABC):
    """Only `labels` is given the votes. Edges within a type are upper triangles."""

    review_fields: ClassVar[dict[str, Field]]
    product_fields: ClassVar[dict[str, Field]]
    label_rule: ClassVar[str]

    @abstractmethod
    def labels(self, votes: "pd.Series[Any]", user_of: Ints) -> Ints:
        """1 for spam, 0 for benign or `UNLABELLED`, for each user."""

    @abstractmethod
    def user_features(self, corpus: Corpus) -> Columns: ...

    @abstractmethod
    def product_features(self, corpus: Corpus) -> Columns: ...

    @abstractmethod
    def user_edges(self, corpus: Corpus) -> Csr: ...

    @abstractmethod
    def product_edges(self, corpus: Corpus) -> list[Csr]:
        """One matrix for each criterion that the product file has the columns for."""
