"""Tables from a folder's files, and from DataFrames."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from benchmark.errors import BenchmarkError, describe
from benchmark.formats.limits import require_at_most, require_within_allowance
from benchmark.formats.tables.delimited import read_delimited
from benchmark.formats.tables.table import Role, Table

SUFFIXES = (".csv", ".tsv", ".txt", ".parquet")


@dataclass(frozen=True)
class Folder:
    path: Path
    escaped: bool

    def open(self, file: str | None, stem: str, roles: Sequence[Role]) -> Table:
        """The table in `file`, or else in the one file that is named `stem`."""
        path = self.path / file if file else self._find(stem)
        if path.suffix.lower() not in SUFFIXES:
            raise BenchmarkError(f"{path} is not a table. Use one of {', '.join(SUFFIXES)}.")
        if not path.is_file():
            raise BenchmarkError(f"There is no file {path}.")
        try:
            require_at_most(path.stat().st_size, "bytes", path)
            if path.suffix.lower() == ".parquet":
                return _read_parquet(path, "nodes" if stem == "nodes" else "rows")
            return read_delimited(path, roles, self.escaped)
        except (OSError, pa.ArrowException) as error:
            raise BenchmarkError(f"Cannot read {path}: {describe(error)}") from None

    def _find(self, stem: str) -> Path:
        names = {stem + suffix for suffix in SUFFIXES}
        found = sorted(path for path in self.path.glob("*") if path.name.lower() in names)
        if len(found) != 1:
            problem = " and ".join(path.name for path in found)
            problem = problem or f"no {stem}.csv, .tsv or .parquet"
            raise BenchmarkError(
                f"{self.path} has {problem}. It needs one such file, or a graph.toml that names it."
            )
        return found[0]


def _read_parquet(path: Path, row_unit: str) -> Table:
    with pyarrow.parquet.ParquetFile(path) as file:
        # A few kilobytes can stand for billions of values, so the footer is checked first.
        footer = file.metadata
        groups = [footer.row_group(number) for number in range(footer.num_row_groups)]
        require_at_most(max(footer.num_rows, sum(g.num_rows for g in groups)), row_unit, path)
        require_at_most(footer.num_columns, "columns", path)
        chunks = [group.column(number) for group in groups for number in range(group.num_columns)]
        require_at_most(sum(chunk.num_values for chunk in chunks), "values in one array", path)
        size = sum(max(4 * chunk.num_values, chunk.total_uncompressed_size) for chunk in chunks)
        try:
            require_within_allowance(size, path)
        except BenchmarkError as error:
            raise BenchmarkError(f"Cannot read {path}: {error}") from None
        return Table(str(path), file.read())


def frame_table(name: str, frame: pd.DataFrame) -> Table:
    """Rows are numbered by position, as `iloc` takes them."""
    columns = [_array(values) for _, values in frame.items()]
    cells = pa.table(columns, [str(name) for name in frame.columns])
    return Table(name, cells, row=int, settings="the keywords")


def _array(values: "pd.Series[Any]") -> pa.Array:
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype("string")
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):
        # A column that mixes types is read as it would be from a CSV file.
        return pa.array(values.astype("string"))
