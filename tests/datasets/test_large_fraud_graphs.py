"""The real files are too large to keep, so each loader meets a stand-in in the same layout."""

import hashlib
import io
import subprocess
import sys
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from scipy.io import savemat

from benchmark import BenchmarkError
from benchmark.datasets.fraud_flashgan import AmazonFlashgan, YelpFlashgan
from benchmark.datasets.fraud_full import AmazonFull, YelpFull
from benchmark.plugins.download import GitBlob

COUNT = 12
LABELS = (np.arange(COUNT) % 4 == 3).astype(np.int64)
FEATURES = np.arange(1.0, 1 + COUNT * 25).reshape(COUNT, 25)


@pytest.fixture(autouse=True)
def _own_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCHMARK_DATA", str(tmp_path))


def put_archive(kind, relations, monkeypatch):
    """The first relation joins nodes in pairs, and the others in a chain."""
    pairs = sp.csc_array(np.kron(np.eye(COUNT // 2), [[0, 1], [1, 0]]))
    chain = sp.csc_array(np.eye(COUNT, k=1) + np.eye(COUNT, k=-1))
    nets = dict(zip((f"net_{name}" for name in relations), (pairs, chain, chain), strict=True))
    mat = io.BytesIO()
    savemat(mat, {"features": sp.csc_array(FEATURES), "label": LABELS[None], "homo": chain, **nets})
    kind.archive.path.parent.mkdir()
    with zipfile.ZipFile(kind.archive.path, "w") as archive:
        archive.writestr(kind.member, mat.getvalue())
    checksum = hashlib.sha256(kind.archive.path.read_bytes()).hexdigest()
    monkeypatch.setattr(kind, "archive", replace(kind.archive, checksum=checksum))


def expect_counts(kind, counts, monkeypatch):
    with pytest.raises(BenchmarkError, match=r"has 12 (nodes|users), but [\d,]+ were published"):
        kind().load()
    monkeypatch.setattr(kind, "published", dict(zip(kind.published, counts, strict=True)))


def test_yelp_full_is_grouped_by_reviewer(monkeypatch):
    put_archive(YelpFull, ["rur", "rtr", "rsr"], monkeypatch)
    expect_counts(YelpFull, [12, 25, 3, 12, 22, 22], monkeypatch)
    data = YelpFull().load()
    assert data.groups.tolist() == [node // 2 for node in range(COUNT)]
    assert {r.name: m.nnz for r, m in data.graph.edges.items()} == {"rur": 12, "rtr": 22, "rsr": 22}
    assert np.array_equal(data.graph.target_features, FEATURES)


def test_amazon_full_loses_its_leak_and_its_false_labels(monkeypatch):
    put_archive(AmazonFull, ["upu", "usu", "uvu"], monkeypatch)
    expect_counts(AmazonFull, [12, 25, 12, 22, 22], monkeypatch)
    monkeypatch.setattr(AmazonFull, "unlabelled", 3)
    data = AmazonFull().load()
    assert data.labels.tolist() == [-1, -1, -1, *LABELS[3:]]
    assert np.array_equal(data.graph.target_features, FEATURES[:, np.r_[:19, 20:25]])
    assert AmazonFull(vote_column=True).load().graph.target_features.shape == (12, 25)


def put_binary(kind, monkeypatch):
    dgl = pytest.importorskip("dgl")
    users, products = list(range(COUNT)), [user % 3 for user in range(COUNT)]
    graph = dgl.heterograph(
        {
            ("user", "u-u", "user"): ([0, 1], [1, 0]),
            ("user", "u-p", "product"): (users, products),
            ("product", "p-u", "user"): (products, users),
            ("product", "p-p", "product"): ([0, 2], [2, 0]),
        }
    )
    graph.nodes["product"].data["feature"] = torch.ones(3, 4)
    graph.nodes["user"].data.update(feature=torch.tensor(FEATURES), label=torch.tensor(LABELS))
    for number, name in enumerate(["train_mask", "val_mask", "test_mask"]):
        graph.nodes["user"].data[name] = (torch.arange(COUNT) // 4 == number).long()
    dgl.save_graphs(str(kind.file.path), graph)
    with pytest.raises(BenchmarkError, match="its git blob id is not"):
        kind().load()
    blob = subprocess.check_output(["git", "hash-object", kind.file.path], text=True).strip()
    monkeypatch.setattr(kind, "file", replace(kind.file, checksum=blob))


def test_amazon_flashgan_has_three_relations_and_the_authors_split(monkeypatch):
    put_binary(AmazonFlashgan, monkeypatch)
    expect_counts(AmazonFlashgan, [12, 3, 2, 12, 12, 2], monkeypatch)
    data = AmazonFlashgan().load()
    assert {r.name: m.nnz for r, m in data.graph.edges.items()} == {"u-u": 2, "u-p": 12, "p-p": 2}
    assert data.splits.tolist() == [[1] * 4 + [2] * 4 + [3] * 4]
    assert data.labels.tolist() == LABELS.tolist()


def test_yelp_flashgan_reports_its_counts(monkeypatch, caplog):
    put_binary(YelpFlashgan, monkeypatch)
    YelpFlashgan().load()
    assert "3 products, 12 users" in caplog.text


def test_a_download_is_kept_only_if_its_blob_id_is_right(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "graph.bin").write_bytes(b"hello\n")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/graph.bin"
        with pytest.raises(BenchmarkError, match="wrong git blob id"):
            GitBlob("kept", url, "0" * 40).fetch()
        assert not any((tmp_path / "kept").iterdir())
        path = GitBlob("kept", url, "ce013625030ba8dba906f756967f9e9ca394464a").fetch()
        server.shutdown()
    assert path.read_bytes() == b"hello\n"


def test_dgl_is_asked_for_before_anything_is_fetched(monkeypatch):
    monkeypatch.setitem(sys.modules, "dgl", None)
    monkeypatch.setattr(type(YelpFlashgan.file), "fetch", lambda _: pytest.fail("fetched"))
    with pytest.raises(BenchmarkError, match="pip install dgl"):
        YelpFlashgan().load()
