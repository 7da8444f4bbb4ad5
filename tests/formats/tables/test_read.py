from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from benchmark.errors import BenchmarkError
from benchmark.formats.limits import MOST
from benchmark.formats.tables import from_frames, read_tables

MANIFEST = """
[[nodes]]
type = "shop"
file = "shops.csv"

[[nodes]]
type = "user"
file = "users.csv"
id = "account"
label = "is_fraud"
ignore = ["closed"]

[[edges]]
file = "buys.csv"
source_type = "shop"
target_type = "user"

[[edges]]
relation = "pays"
file = "transfers.csv"
source = "payer"
target = "payee"
source_type = "user"
target_type = "user"
"""
FILES = {
    "shops": "shop_id\n2\n1\n",
    "users": "account,is_fraud,age,closed\n1,no,30,0\n2,yes,41,1\n3,no,25,0\n",
    "buys": "user_id,shop_id\n1,1\n3,2\n",
    "transfers": "payer,payee\n3,2\n",
}
EDGE = pd.DataFrame({"source": ["c"], "target": ["a"]})


def test_several_types_and_relations(read):
    data = read(manifest=MANIFEST, **FILES)
    assert data.graph.target == "user"
    assert data.feature_names == {"user": ["age"], "shop": []}
    assert {relation: m.toarray().tolist() for relation, m in data.graph.edges.items()} == {
        ("user", "buys", "shop"): [[0, 1], [0, 0], [1, 0]],
        ("user", "pays", "user"): [[0, 0, 0], [0, 0, 1], [0, 1, 0]],
    }


def test_files_of_one_relation_are_joined(read):
    manifest = "".join(f'[[edges]]\nrelation = "r"\nfile = "{stem}.csv"\n' for stem in "ab")
    data = read("id,label\n0,0\n1,1\n2,0\n", None, manifest, a="u,v\n0,1\n", b="u,v\n1,2\n")
    assert data.graph.edges["node", "r", "node"].toarray()[1].tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("ignore =", "ignored =", "Did you mean 'ignore'"),
        ('["closed"]', '["shut"]', "users.csv has no column 'shut'"),
        ('label = "is_fraud"', "", "name the `label` column of exactly one"),
        ('source_type = "shop"', 'source_type = "shops"', "Did you mean 'shop'"),
        ('source_type = "shop"', "", "needs a `source_type`"),
        ('file = "shops.csv"', 'group = "g"', "`group` belongs to"),
        ("shops.csv", "stores.csv", "There is no file .*stores.csv"),
        ('"payee"', '"payer"', "both the source and the target"),
        ("[[edges]]", "[[edges]", "Cannot read .*graph.toml.*line 13"),
        ('"shops.csv"', '"shops.csv"\nsparse = {file = "x", width = 1e12}', "x is not a table"),
        ('"shops.csv"', '"shops.csv"\nsparse = {file = "buys.csv", width = 1e12}', "the limit is"),
    ],
)
def test_refused_manifests(read, old, new, message):
    with pytest.raises(BenchmarkError, match=message):
        read(manifest=MANIFEST.replace(old, new), **FILES)


@pytest.mark.parametrize(
    ("row", "message"),
    [("a,3,1", "not a whole number from 0 to 2"), ("a,1,5", "given twice"), ("a,0,", "not a num")],
)
def test_refused_sparse_entries(read, row, message):
    manifest = '[nodes]\nsparse = {file = "words.csv", width = 3}'
    with pytest.raises(BenchmarkError, match=f"words.csv, row 3, .*{message}"):
        read("id,label\na,0\nb,1\n", manifest=manifest, words=f"id,column,value\na,1,2\n{row}\n")


def test_frames_and_parquet_agree_with_csv(read, tmp_path):
    nodes = pd.DataFrame(
        {
            "id": ["a", "b", "c"],
            "label": [0.0, 1.0, np.nan],
            "age": pd.array([4, None, 6], "Int64"),
            "kind": pd.Categorical(["x", "y", None]),
            "new": [True, False, True],
            "opened": pd.to_datetime(["2024-01-31", None, "2020-02-29"]),
        }
    )
    nodes.to_parquet(tmp_path / "nodes.parquet")
    EDGE.to_csv(tmp_path / "Edges.TSV", sep="\t")
    digest = read(nodes.to_csv(), EDGE.to_csv()).digest()
    assert from_frames(nodes, EDGE).digest() == digest
    assert from_frames(nodes.set_index("id").rename_axis("account"), EDGE).digest() == digest
    assert read_tables(tmp_path).digest() == digest


def test_frames_with_unusual_columns():
    nodes = pd.DataFrame(
        {
            "who": ["a", "b", "c"],
            "bad": [False, True, False],
            "vector": [[1, 2], [3, 4], [5, 6]],
            "mixed": [1, "2.5", 3.0],
            "wait": pd.to_timedelta([12, 24, 0], unit="h"),
        }
    )
    data = from_frames(
        nodes, EDGE.set_axis(["p", "q"], axis=1), id="who", label="bad", source="p", target="q"
    )
    assert data.graph.target_features.tolist() == [[1, 2, 1, 0.5], [3, 4, 2.5, 1], [5, 6, 3, 0]]
    with pytest.raises(BenchmarkError, match="Did you mean 'label'"):
        from_frames(nodes, EDGE, lable="bad")


def test_row_numbers_are_ids_only_when_no_column_could_be():
    edges = pd.DataFrame({"source": [0], "target": [1]})
    assert from_frames(pd.DataFrame({"label": [0, 1]}), edges).ids["node"].tolist() == [0, 1]
    with pytest.raises(BenchmarkError, match="no column 'id'"):
        from_frames(pd.DataFrame({"label": [0, 1], "account_id": [1, 0]}), edges)


def test_a_small_parquet_file_with_a_huge_shape(tmp_path, monkeypatch):
    zeros = pa.chunked_array([np.zeros(100_000, np.int8)])
    pq.write_table(pa.table({"id": zeros, "label": zeros}), tmp_path / "nodes.parquet")
    monkeypatch.setattr(pq.ParquetFile, "read", None)
    monkeypatch.setattr("benchmark.formats.limits.ALWAYS_ALLOWED", 0)
    with pytest.raises(BenchmarkError, match=r"nodes\.parquet: Its .* bytes declare"):
        read_tables(tmp_path)
    monkeypatch.setitem(MOST, "nodes", 99_999)
    with pytest.raises(BenchmarkError, match="100,000 nodes, and the limit is 99,999"):
        read_tables(tmp_path)


def test_damaged_or_doubled_files(tmp_path):
    (tmp_path / "nodes.parquet").write_text("id,label\n")
    with pytest.raises(BenchmarkError, match=r"Cannot read .*nodes\.parquet"):
        read_tables(tmp_path)
    (tmp_path / "nodes.csv").write_text("id,label\n")
    with pytest.raises(BenchmarkError, match=r"has nodes\.csv and nodes\.parquet"):
        read_tables(tmp_path)


def test_uuids_and_bins():
    ids = [UUID(int=number) for number in (1, 2)]
    nodes = pd.DataFrame({"id": ids, "label": [0, 1], "age": pd.cut([1, 9], [0, 5, 10])})
    data = from_frames(nodes, pd.DataFrame({"source": ids[:1], "target": ids[1:]}))
    assert data.ids["node"].tolist() == list(map(str, ids))
    assert data.feature_names["node"] == ["age=(0, 5]", "age=(5, 10]"]
