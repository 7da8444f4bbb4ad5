"""How long a graph takes to load from CSV, beside the time pandas takes to read the same files."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import WriteOptions, write_csv

from benchmark.formats.tables import read_tables
from perf.measuring import median_seconds, print_table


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


def compare(nodes: int = 1_000_000, edges: int = 10_000_000) -> None:
    def row(ids: str) -> list[str]:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_random_graph(folder, nodes, edges, ids == "Text", width=8)

            def pandas(threads: int | None) -> list[pd.DataFrame]:
                with pd.option_context("mode.max_threads", threads):
                    return [pd.read_csv(file) for file in folder.iterdir()]

            readers = (lambda: read_tables(folder), lambda: pandas(None), lambda: pandas(1))
            ours, *theirs = map(median_seconds, readers)
        return [ids, f"{ours:.2f} s", *(f"{x:.2f} s ({ours / x:.1f}×)" for x in theirs)]

    header = ["Ids", "The checked graph", "`pandas.read_csv` alone", "The same, on one thread"]
    print_table(
        f"{nodes:,} nodes and {edges:,} edges from CSV", header, map(row, ("Integers", "Text"))
    )
