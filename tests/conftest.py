import os

import pytest
import torch
from threadpoolctl import threadpool_limits

from benchmark.cli.app import dispatch
from benchmark.plugins.download import data_folder

torch.set_num_threads(1)
threadpool_limits(1)


@pytest.fixture(autouse=True)
def _own_mlflow_store(monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")


@pytest.fixture(scope="session")
def real_data():
    """The folder of downloaded datasets. Tests never download."""
    if "BENCHMARK_DATA" not in os.environ or not data_folder().is_dir():
        pytest.skip("needs real data: set BENCHMARK_DATA to a folder that holds every dataset")
    return data_folder()


@pytest.fixture
def cli(capsys):
    """Run a command in this process, and return its exit status, stdout and stderr."""

    def run(*arguments):
        status = dispatch([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
