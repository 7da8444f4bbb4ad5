"""Dates and times, as days since 1970 in UTC, and durations in days."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from benchmark.arrays import Floats
from benchmark.formats.tables.numbers import present, share
from benchmark.formats.tables.table import Column, mask

MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = (
    r"(?i)^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d"
    rf"|\d\d?[ -]{MONTH}[ -]\d+|{MONTH} \d\d?,? \d{{4}})([ T,]+\d.*)?$"
)
YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})"
DAY_FIRST, MONTH_FIRST = r"\3-\2-\1", r"\3-\1-\2"


def read_dates(column: Column) -> Floats | None:
    """A number per cell, NaN where it is missing. None if the column is not about dates."""
    if pa.types.is_timestamp(column.values.type) or pa.types.is_date(column.values.type):
        return _days(column.cast(pa.timestamp("us")))
    if pa.types.is_duration(column.values.type):
        return np.asarray(column.values.to_pandas() / pd.Timedelta(days=1))
    if not column.is_text or share(present(column.sample), DATE) <= 0.5:
        return None
    text = present(column.text)
    orders = (DAY_FIRST, MONTH_FIRST) if share(text, YEAR_LAST) else (DAY_FIRST,)
    readings = [_days(pc.replace_substring_regex(text, YEAR_LAST, order)) for order in orders]
    readings.sort(key=lambda days: np.count_nonzero(np.isnan(days)))
    best, other = readings[0], readings[-1]
    mend = f"Write 2024-01-31, or list the column under `ignore` in {column.table.settings}."
    filled = mask(text.is_valid())
    column.refuse(filled & np.isnan(best), f"cannot be read as a date. {mend}")
    if not np.isnan(other[filled]).any():
        column.refuse(filled & (best != other), f"could have the day or the month first. {mend}")
    return best


def _days(values: pa.ChunkedArray) -> Floats:
    moments = pd.to_datetime(values.to_pandas(), format="ISO8601", utc=True, errors="coerce")
    return np.asarray((moments - pd.Timestamp(0, unit="s", tz="UTC")) / pd.Timedelta(days=1))
