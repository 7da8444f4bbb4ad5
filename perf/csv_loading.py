"""How long a graph takes to load from CSV, beside the time pandas takes to read the same files.

Run as `python -m perf.csv_loading [--ids text] [--nodes N] [--edges M]`, with pandas 3.1.
"""

import logging
import tempfile
from collections.abc import Callable
from pathlib import Path
from timeit import repeat
from typing import Literal

import cyclopts
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import WriteOptions, write_csv

from benchmark.formats.tables import read_tables


def write_random_graph(folder: Path, nodes: int, edges: int, text_ids: bool, width: int) -> None:
    """Edges join random nodes in a random order, which is the worst case for the cache."""
    rng = np.random.default_rng(0)
    ids = pa.array(rng.permutation(nodes))
    if text_ids:
        ids = pc.binary_join_element_wise("user", ids.cast(pa.string()), "-")
    node_columns = {
        "id": ids,
        "label": pa.array(["ok", "fraud"]).take((rng.random(nodes) < 0.05).astype(int)),
        "country": pa.array(["DE", "FR", "US", "BR"]).take(rng.integers(4, size=nodes)),
        **{f"x{column}": rng.normal(size=nodes).round(4) for column in range(width)},
    }
    edge_columns = {end: ids.take(rng.integers(nodes, size=edges)) for end in ("source", "target")}
    unquoted = WriteOptions(quoting_style="none")
    write_csv(pa.table(node_columns), folder / "nodes.csv", unquoted)
    write_csv(pa.table(edge_columns), folder / "edges.csv", unquoted)


def main(
    ids: Literal["integer", "text"] = "integer",
    nodes: int = 1_000_000,
    edges: int = 10_000_000,
    width: int = 8,
    repeats: int = 5,
) -> None:
    """Print the best of `repeats` times. `width` is the number of numeric features."""
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_random_graph(folder, nodes, edges, ids == "text", width)

        def pandas(threads: int | None) -> list[pd.DataFrame]:
            with pd.option_context("mode.max_threads", threads):
                return [pd.read_csv(file) for file in folder.iterdir()]

        readers: dict[str, Callable[[], object]] = {
            "imbgraph": lambda: read_tables(folder),
            "pandas": lambda: pandas(None),
            "pandas, one thread": lambda: pandas(1),
        }
        times = {
            name: min(repeat(read, number=1, repeat=repeats)) for name, read in readers.items()
        }
    for name, seconds in times.items():
        print(f"{name:20} {seconds:5.2f} s   imbgraph takes {times['imbgraph'] / seconds:.1f}×")


if __name__ == "__main__":
    cyclopts.run(main)
