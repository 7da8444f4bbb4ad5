import io
import zipfile

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.io import savemat

from benchmark import BenchmarkError, load
from benchmark.formats import limits
from benchmark.formats.matrices import mat_contents
from tests.formats.examples import COUNT, adjacency, arrays, plain


def write_csr(path, **changes):
    x, _, y = arrays()
    parts = {
        f"{name}_{part}": getattr(matrix, part)
        for name, matrix in (("adj", adjacency()), ("attr", sp.csr_array(x)))
        for part in ("data", "indices", "indptr", "shape")
    }
    parts["labels"] = y
    np.savez(path, **parts | {key: change(parts.get(key)) for key, change in changes.items()})
    return path


def write_mat(path, **changes):
    x, _, y = arrays()
    stored = {"Attributes": sp.csc_array(x), "Network": adjacency(), "Label": y[None] * 1.0}
    savemat(path, stored | changes, do_compression=True)
    return path


def test_csr_layout_is_read_without_opening_its_object_arrays(tmp_path, caplog):
    path = write_csr(tmp_path / "g.npz", names=lambda _: np.array([{}], object))
    assert load(path).digest() == plain(sparse=True).digest()
    assert "Not used: 'names'" in caplog.text


def test_edge_list_layout_has_a_split_for_each_row_of_the_masks(tmp_path):
    x, pairs, y = arrays()
    parts = np.random.default_rng(0).integers(4, size=(3, COUNT))
    masks = {f"{name}_masks": parts == n for n, name in enumerate(["train", "val", "test"], 1)}
    np.savez_compressed(tmp_path / "g.npz", node_features=x, node_labels=y, edges=pairs.T, **masks)
    data = load(tmp_path / "g.npz")
    assert np.array_equal(data.splits, parts)
    assert (data.graph.adjacency != adjacency() + adjacency().T).nnz == 0


def test_mat_layout(tmp_path):
    assert load(write_mat(tmp_path / "g.mat")).digest() == plain().digest()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"attr_indices": lambda x: x + 1}, "index lies outside 0 to 2"),
        ({"adj_indices": lambda x: -x}, "index lies outside"),
        ({"adj_indices": lambda x: x + 0.5}, "whole numbers"),
        ({"attr_indptr": lambda x: np.r_[x[:-1], 0]}, "do not rise"),
        ({"attr_indptr": lambda x: np.r_[x[:-1], 10**6]}, "disagree"),
        ({"attr_data": lambda x: x[:-1]}, "disagree"),
        ({"adj_shape": lambda _: [10**12, 10**12]}, "declares 1,000,000,000,000 rows"),
        ({"adj_shape": lambda _: [COUNT, 10**12]}, "has shape"),
        ({"attr_shape": lambda _: [COUNT, 10**9]}, "limit for a file of that size"),
        ({"attr_data": lambda x: x * np.inf}, "infinite"),
        ({"labels": lambda y: y[:-1]}, "80 nodes, but 79 labels"),
        ({"labels": lambda y: y / 2}, "0.5, is not a class"),
        ({"labels": lambda y: y.astype(object)}, "allow_pickle=False"),
    ],
)
def test_malformed_parts_are_refused(tmp_path, changes, message):
    with pytest.raises(BenchmarkError, match=rf"g\.npz.*{message}"):
        load(write_csr(tmp_path / "g.npz", **changes))


def test_an_array_that_declares_a_huge_shape_is_refused(tmp_path):
    header = io.BytesIO()
    fields = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 10**6)}
    np.lib.format.write_array_header_1_0(header, fields)
    with zipfile.ZipFile(tmp_path / "g.npz", "w") as archive:
        for key in ("node_features", "node_labels", "edges"):
            archive.writestr(f"{key}.npy", header.getvalue())
    with pytest.raises(BenchmarkError, match="Cannot read"):
        load(tmp_path / "g.npz")


def test_an_archive_that_inflates_hugely_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_ALLOWED", 2**20)
    np.savez_compressed(tmp_path / "g.npz", node_features=np.zeros(2**20))
    with pytest.raises(BenchmarkError, match="declare 8 MiB"):
        load(tmp_path / "g.npz")


def test_a_mat_file_that_declares_a_huge_shape_is_refused(tmp_path):
    tall = sp.csc_array((2 * 10**9, 3))
    with pytest.raises(BenchmarkError, match=r"declare [\d,]+ MiB"):
        load(write_mat(tmp_path / "g.mat", Attributes=tall))


def test_a_mat_file_with_an_index_out_of_range_is_refused(tmp_path):
    broken = sp.csc_array(adjacency())
    broken.indices[-1] = 10**6
    with pytest.raises(BenchmarkError, match="'Network' is malformed"):
        mat_contents(write_mat(tmp_path / "g.mat", Network=broken))


def test_another_layout_is_told_which_keys_to_have(tmp_path):
    savemat(tmp_path / "g.mat", {"A": np.eye(3)})
    with pytest.raises(BenchmarkError, match=r"no 'Attributes'.*net_\*"):
        mat_contents(tmp_path / "g.mat")
