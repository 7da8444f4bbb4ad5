"""Finding the table in a CSV or TSV file, as people save them."""

import csv
import logging
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from benchmark.errors import BenchmarkError
from benchmark.formats.limits import require_at_most
from benchmark.formats.tables.table import Role, Table, name_key

log = logging.getLogger(__name__)

SEPARATORS = ",;\t|"
ROWS_SEARCHED = 50
LONGEST_ROW = 4 * 2**20


class Row(NamedTuple):
    """`number` is a spreadsheet's. It falls behind `last_line` when a cell holds a line break."""

    number: int
    last_line: int
    cells: list[str]
    separator: str


def read_delimited(path: Path, roles: Sequence[Role], escaped: bool) -> Table:
    """Every cell as text. The header is the first row that names the most of `roles`."""
    header = find_header(path, roles)
    require_at_most(len(header.cells), "columns", path)
    if header.number > 1:
        log.warning(
            "%s: the table starts at row %d; what is above is skipped.", path, header.number
        )
    cells = _without_blank_rows(_body(path, header))
    names = [name.strip() for name in header.cells]
    if escaped:
        names = [name.removeprefix("'") for name in names]
        cells = pa.table([_unescaped(column) for column in cells.columns], cells.column_names)
    row = partial(_row_number, path, header)
    return Table(str(path), cells.rename_columns(names), row, header.separator, exact=escaped)


def _rows(path: Path, separator: str, strict: bool = False) -> Iterator[Row]:
    """The rows that are not blank. It is slow, so it only finds headers and faults."""
    number = 0
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, delimiter=separator, strict=strict)
        try:
            for number, cells in enumerate(reader, 1):
                if any(map(str.strip, cells)):
                    yield Row(number, reader.line_num, cells, separator)
        except UnicodeDecodeError:
            raise BenchmarkError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from None
        except csv.Error as error:
            raise BenchmarkError(
                f"{path}, row {number + 1}: a quotation mark is out of place or never closed, "
                f"or a cell is over {LONGEST_ROW // 2**20} MiB ({error})."
            ) from None


def find_header(path: Path, roles: Sequence[Role]) -> Row:
    wanted = [set(map(name_key, role.names)) for role in roles]

    def merit(row: Row) -> tuple[int, int, int]:
        keys = {name_key(cell) for cell in row.cells}
        found = sum(not keys.isdisjoint(names) for names in wanted)
        return found, -row.number if found else 0, len(row.cells)

    rows: list[Row] = []
    for separator in SEPARATORS:
        for row in islice(_rows(path, separator), ROWS_SEARCHED):
            if merit(row)[0] == len(roles) and len(row.cells) > 1:
                return row
            rows.append(row)
    if not rows:
        raise BenchmarkError(f"{path} is empty.")
    return max(rows, key=merit)


def _body(path: Path, header: Row) -> pa.Table:
    names = [str(number) for number in range(len(header.cells))]

    def skip_if_blank(row: pyarrow.csv.InvalidRow) -> str:
        return "error" if row.text.replace(header.separator, "").strip() else "skip"

    try:
        cells = pyarrow.csv.read_csv(
            path,
            pyarrow.csv.ReadOptions(
                column_names=names, skip_rows=header.last_line, block_size=LONGEST_ROW
            ),
            pyarrow.csv.ParseOptions(
                delimiter=header.separator,
                newlines_in_values=True,
                invalid_row_handler=skip_if_blank,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid as error:
        if count_sound_rows(path, header):
            raise BenchmarkError(f"Cannot read {path}: {error}") from None
        return pa.schema(dict.fromkeys(names, pa.string())).empty_table()
    # Arrow lets a quotation mark that is never closed swallow the rest of the file.
    if len(cells) and {"\n", "\r"} & set(cells.columns[-1][-1].as_py() or ""):
        count_sound_rows(path, header)
    return cells


def rows_below(path: Path, header: Row, strict: bool = False) -> Iterator[Row]:
    return (row for row in _rows(path, header.separator, strict) if row.number > header.number)


def count_sound_rows(path: Path, header: Row) -> int:
    """Raise at the first row that is not."""
    count = 0
    for row in rows_below(path, header, strict=True):
        if len(row.cells) != len(header.cells):
            raise BenchmarkError(
                f"{path}, row {row.number}: the header (row {header.number}) has "
                f"{len(header.cells)} cells, but this row {len(row.cells)}. Complete or delete "
                f"it, or put quotation marks around a cell that holds {header.separator!r}."
            )
        count += 1
    return count


def _row_number(path: Path, header: Row, index: int) -> int:
    return next(islice(rows_below(path, header), index, None)).number


def _without_blank_rows(cells: pa.Table) -> pa.Table:
    blank = pa.scalar(True)
    for column in cells.columns:
        blank = pc.and_(blank, pc.utf8_is_space(column).fill_null(True))
        if not pc.any(blank).as_py():
            return cells
    return cells.filter(pc.invert(blank))


def _unescaped(column: pa.ChunkedArray) -> pa.ChunkedArray:
    marked = pc.starts_with(column, "'")
    if not pc.any(marked).as_py():
        return column
    return pc.if_else(marked, pc.utf8_slice_codeunits(column, 1), column)
