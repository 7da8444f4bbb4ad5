import socket

from benchmark.tracking.connection import Connection
from tests.studies import TINY, finish_times, mlflow_runs

STUDY = ("run", "--methods", "reweight", "--seeds", 2, "--jobs", 1, *TINY)


def test_an_unreachable_server_loses_nothing_and_its_password_stays_secret(
    tmp_path, monkeypatch, cli, caplog
):
    out = tmp_path / "out"
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        uri = f"http://me:s3cret%21@127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
        status, stdout, stderr = cli(*STUDY, "--out", out)
    assert status == 0
    assert "MLflow was not updated" in caplog.text
    assert "s3cret" not in stdout + stderr + caplog.text + Connection(out).ui_command()
    assert not any(b"s3cret" in path.read_bytes() for path in out.rglob("*") if path.is_file())

    before, uri = finish_times(out), f"sqlite:///{tmp_path}/central.db"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    for _ in range(2):
        assert cli(*STUDY, "--out", out)[0] == 0
    assert finish_times(out) == before
    assert sorted(run.data.tags["imbgraph.key"] for run in mlflow_runs(out, uri)[2]) == sorted(
        before
    )
    assert not (out / "mlflow.db").exists()
