"""Columns as a matrix of numbers. Encoding and imputation read no label."""

import re
import unicodedata
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmark.arrays import Floats, Ints, Mask
from benchmark.formats.limits import require_at_most
from benchmark.formats.tables.dates import read_dates
from benchmark.formats.tables.manifest import Nodes
from benchmark.formats.tables.numbers import Numbers, share
from benchmark.formats.tables.table import SAMPLE_SIZE, Column, Role
from benchmark.graph.labelled import UNLABELLED

MOST_CATEGORIES = 32
# With fewer rows, a column may count the rows or agree with the label by chance.
FEWEST_TELLING_ROWS = 20
INDEX_NAME = re.compile(r"(?i)(unnamed: ?\d+|__index_level_\d+__|index|level_0)?")
ID_NAME = re.compile(r"(?i:(^|[\s_-])id)$|[a-z]I[dD]$")
ZERO_PADDED = r"^0\d+$"


class Feature(NamedTuple):
    name: str
    values: Floats | Mask


class NoFeatureError(Exception):
    """The reason why a column is left out."""


def read_features(
    numbers: Numbers, spec: Nodes, taken: Collection[Column], labels: Ints | None
) -> tuple[Floats, list[str]]:
    """The matrix of all columns but the `taken` ones, and its columns' names."""
    table = numbers.table
    numeric, categorical, ignored = (
        {table.require(Role(key, [name])) for name in getattr(spec, key)}
        for key in ("numeric", "categorical", "ignore")
    )
    features: list[Feature] = []
    for column in table.columns:
        if column in taken or column in ignored:
            continue
        try:
            if column in numeric:
                features += _imputed(column, numbers.require(column))
            elif column in categorical:
                features += _one_hot(column, *column.distinct())
            else:
                features += _inferred(column, numbers, labels)
        except NoFeatureError as reason:
            if column.name or column.values.null_count < len(table):
                column.warn(f"not used as a feature, since {reason}.")
        require_at_most(
            len(features) * len(table), "values in one array", f"Once encoded, {table.name}"
        )
    by_column = np.array([feature.values for feature in features], np.float32)
    return by_column.reshape(len(features), len(table)).T, [feature.name for feature in features]


def word_key(word: str) -> str:
    """`Fraud`, `fraud` and `FRAUD` are one word, however their accents are stored."""
    return " ".join(unicodedata.normalize("NFKC", word).casefold().split())


def _inferred(column: Column, numbers: Numbers, labels: Ints | None) -> list[Feature]:
    if column.values.null_count == len(column.values):
        raise NoFeatureError("it is empty")
    if INDEX_NAME.fullmatch(column.name):
        raise NoFeatureError("it is a table's index or has no name")
    if pa.types.is_nested(column.values.type):
        return _vectors(column)
    values = _quantities(column, numbers)
    if values is None:
        words, codes = _categories(column)
        _reject_copy(codes, labels)
        return _one_hot(column, words, codes)
    features = _imputed(column, values)
    _reject_copy(features[0].values, labels)
    return features


def _quantities(column: Column, numbers: Numbers) -> Floats | None:
    if _holds_codes(column):
        return None
    if (days := read_dates(column)) is not None:
        return days
    values = numbers.read(column)
    if values is not None and len(values) >= FEWEST_TELLING_ROWS and (np.diff(values) == 1).all():
        raise NoFeatureError("it numbers the rows. To use it, list it under `numeric`")
    return values


def _holds_codes(column: Column) -> bool:
    """Whether its digits name things, as those of a branch id or a postcode do."""
    if ID_NAME.search(column.name):
        return True
    return share(column.sample, ZERO_PADDED) > 0 and share(column.sample, r"^\w+$") == 1


def _reject_copy(values: Floats | Ints | Mask, labels: Ints | None) -> None:
    """A column in which each class has one value, and one of its own, is the label again."""
    if labels is None or np.count_nonzero(known := labels != UNLABELLED) < FEWEST_TELLING_ROWS:
        return
    first = np.flatnonzero(known[:SAMPLE_SIZE])
    if len(np.unique(values[first])) > len(np.unique(labels[first])):
        return
    values, labels = values[known], labels[known]
    value_of = np.zeros(labels.max() + 1, values.dtype)
    value_of[labels] = values
    if (value_of[labels] == values).all() and len(np.unique(values)) == len(np.unique(labels)):
        raise NoFeatureError("it repeats the label. To use it, list it under `categorical`")


def _imputed(column: Column, values: Floats) -> list[Feature]:
    """Gaps take the median, and a second feature says where they were."""
    missing = np.isnan(values)
    if not missing.any():
        return [Feature(column.name, values)]
    if missing.all():
        raise NoFeatureError("it is empty")
    filled = np.where(missing, np.median(values[~missing]), values)
    return [Feature(column.name, filled), Feature(f"{column.name} is missing", missing)]


def _categories(column: Column) -> tuple[list[str], Ints]:
    spellings, codes = column.distinct()
    if len(spellings) > max(MOST_CATEGORIES, np.count_nonzero(codes >= 0) / 2):
        raise NoFeatureError(f"its {len(spellings):,} different values look like ids or free text")
    words, merged = np.unique(np.array([*map(word_key, spellings)], object), return_inverse=True)
    if len(words) == 1 and (codes >= 0).all():
        raise NoFeatureError("it says the same of every node")
    return words.tolist(), np.append(merged, -1)[codes]


def _one_hot(column: Column, words: list[str], codes: Ints) -> list[Feature]:
    counts = np.bincount(codes[codes >= 0], minlength=len(words))
    kept = sorted(range(len(words)), key=lambda code: (-counts[code], words[code]))[
        :MOST_CATEGORIES
    ]
    features = [Feature(f"{column.name}={words[code]}", codes == code) for code in kept]
    features.sort(key=lambda feature: feature.name)
    if len(words) > len(kept):
        column.warn(f"all but the {len(kept)} commonest of its {len(words):,} values count as one.")
        features.append(Feature(f"{column.name} is rare", (codes >= 0) & ~np.isin(codes, kept)))
    if (codes < 0).any():
        features.append(Feature(f"{column.name} is missing", codes < 0))
    return features


def _vectors(column: Column) -> list[Feature]:
    """A list of numbers in each cell, such as an embedding."""
    lists = column.cast(pa.large_list(pa.float32()))
    lengths = np.asarray(pc.list_value_length(lists).fill_null(0))
    width = int(lengths.max())
    column.refuse(lengths != width, f"is not a list of {width} numbers, as others are.")
    require_at_most(width, "columns", column)
    matrix = np.asarray(pc.list_flatten(lists)).reshape(len(lists), width)
    column.refuse(~np.isfinite(matrix).all(1), "holds a missing or infinite value.")
    return [Feature(f"{column.name}[{place}]", matrix[:, place]) for place in range(width)]
