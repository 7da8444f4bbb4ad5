"""Streaming the wanted columns out of JSON lines, CSV or Parquet, compressed or not."""

import io
import json
import logging
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias, cast

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from benchmark.errors import BenchmarkError, describe
from benchmark.formats.tables.delimited import count_sound_rows, find_header, rows_below
from benchmark.formats.tables.table import Role, Table, name_key, some
from benchmark.reviews import limits
from benchmark.reviews.fields import Field, decode

log = logging.getLogger(__name__)

Records: TypeAlias = Iterator[tuple[int, dict[Any, Any]]]
COMPRESSIONS = (".gz", ".bz2", ".zst", ".lz4")
JSON_LINES, DELIMITED = (".json", ".jsonl", ".ndjson"), (".csv", ".tsv", ".txt")
ROWS_AT_ONCE = 5_000


def read_cells(
    path: Path, fields: Mapping[str, Field], products: Container[str] | None = None
) -> Table:
    """A column of text for each field. With `products`, only the rows on those."""
    seen: dict[str, None] = {}
    key_of = {name_key(field.name): key for key, field in fields.items()}

    @cache
    def key(name: Any) -> str | None:
        seen[str(name)] = None
        return key_of.get(name_key(str(name)))

    records = _records(path, fields)
    numbers: list[int] = []
    chunks: dict[str, list[pa.Array]] = {key: [] for key in fields}
    total = size = 0
    try:
        while batch := list(islice(records, ROWS_AT_ONCE)):
            total += len(batch)
            rows = {n: {key(name): x for name, x in record.items()} for n, record in batch}
            _require_columns(path, fields, list(seen))
            if products is not None:
                rows = {n: r for n, r in rows.items() if str(r.get("product")).strip() in products}
            numbers += rows
            limits.require_at_most(len(numbers), limits.MOST_ROWS, f"rows to use in {path}")
            for name, chunk in chunks.items():
                chunk.append(pa.array([_text(row.get(name)) for row in rows.values()], pa.string()))
                size += chunk[-1].nbytes
            limits.require_at_most(size, limits.MOST_BYTES, f"bytes to use in {path}")
    except (OSError, UnicodeDecodeError, pa.ArrowException) as error:
        raise BenchmarkError(f"Cannot read {path}: {describe(error)}") from None
    if not numbers:
        raise BenchmarkError(f"{path} has no rows{'' if not total else ' on the chosen city'}.")
    if total > len(numbers):
        log.warning("%s: %s rows are from outside the city.", path, f"{total - len(numbers):,}")
    cells = {fields[name].name: pa.chunked_array(chunk) for name, chunk in chunks.items()}
    return Table(str(path), pa.table(cells), np.array(numbers).item)


def _require_columns(path: Path, fields: Mapping[str, Field], names: Sequence[str]) -> None:
    for field in fields.values():
        found = [name for name in names if name_key(name) == name_key(field.name)]
        if len(found) > 1:
            raise BenchmarkError(f"{path} has both {found[0]!r} and {found[1]!r}. Keep one.")
        if not (found or field.needed_for):
            raise BenchmarkError(
                f"{path} has no column {field.name!r}, only {some(names)}. "
                "Rename the right one, or choose the other --recipe."
            )


def _text(value: Any) -> bytes | None:
    if value is None:
        return None
    text = json.dumps(value, default=str) if isinstance(value, list | dict) else str(value)
    # JSON can spell half an emoji, which UTF-8 cannot.
    return text.encode(errors="replace")


class _Packed:
    """A file that opens unpacked. It stands in for a path where a text file is expected."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def open(self, encoding: str, newline: str | None = None) -> io.TextIOWrapper:
        return io.TextIOWrapper(pa.input_stream(self.path), encoding, newline=newline)

    def __str__(self) -> str:
        return str(self.path)


def _records(path: Path, fields: Mapping[str, Field]) -> Records:
    """Each row, with the number under which the user sees it."""
    if not path.is_file():
        raise BenchmarkError(f"There is no file {path}.")
    suffix = (path.with_suffix("") if path.suffix in COMPRESSIONS else path).suffix.lower()
    if suffix in JSON_LINES:
        return _json_records(_Packed(path))
    if suffix in DELIMITED:
        roles = [Role(key, [field.name]) for key, field in fields.items() if not field.needed_for]
        return _delimited_records(cast(Path, _Packed(path)), roles)
    if path.suffix.lower() == ".parquet":
        return _parquet_records(path)
    raise BenchmarkError(
        f"Cannot tell the format of {path}. It must end in .parquet, or in one of "
        f"{', '.join(JSON_LINES + DELIMITED)} and then perhaps {', '.join(COMPRESSIONS)}."
    )


def _json_records(source: _Packed) -> Records:
    with source.open("utf-8-sig") as file:
        for number, line in enumerate(iter(partial(file.readline, limits.LONGEST_LINE), ""), 1):
            if not line.strip():
                continue
            record = decode(line) if len(line) < limits.LONGEST_LINE else None
            if not isinstance(record, dict):
                raise BenchmarkError(
                    f"{source}, row {number}: {some([line.strip()])} is not a whole JSON object of "
                    f"under {limits.LONGEST_LINE:,} characters. Write one object on each line."
                )
            yield number, record


def _delimited_records(path: Path, roles: Sequence[Role]) -> Records:
    header = find_header(path, roles)
    if repeated := [name for name, uses in Counter(header.cells).items() if name and uses > 1]:
        raise BenchmarkError(f"{path} has several columns named {repeated[0]!r}. Keep one.")
    if header.number > 1:
        log.warning("%s: the rows above the header, row %d, are skipped.", path, header.number)
    for row in rows_below(path, header, strict=True):
        if len(row.cells) != len(header.cells):
            count_sound_rows(path, header)  # It raises, and names this row.
        yield row.number, dict(zip(header.cells, row.cells, strict=True))


def _parquet_records(path: Path) -> Records:
    with pyarrow.parquet.ParquetFile(path) as file:
        batches = file.iter_batches(ROWS_AT_ONCE)
        yield from enumerate((row for batch in batches for row in batch.to_pylist()), 1)
