from itertools import count

import pytest

from benchmark.formats.tables import read_tables


@pytest.fixture
def read(tmp_path):
    """Read a new folder that holds these texts, byte for byte."""
    numbers = count()

    def read(nodes=None, edges="source,target\n", manifest=None, **files):
        folder = tmp_path / str(next(numbers))
        folder.mkdir()
        texts = {f"{stem}.csv": t for stem, t in {"nodes": nodes, "edges": edges, **files}.items()}
        for name, text in {**texts, "graph.toml": manifest}.items():
            if text is not None:
                (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return read_tables(folder)

    return read


@pytest.fixture
def column(read):
    """Read nodes with these cells in one column, and return the features by name."""

    def column(*cells, name="x", separator="\t", manifest=None):
        rows = [(f"n{row}", str(int(row % 3 == 1)), f'"{cell}"') for row, cell in enumerate(cells)]
        text = "\n".join(map(separator.join, [("id", "label", name), *rows]))
        data = read(text, manifest=manifest)
        return dict(
            zip(data.feature_names["node"], data.graph.target_features.T.tolist(), strict=True)
        )

    return column
