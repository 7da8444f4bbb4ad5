import pytest
import torch

from benchmark.analysis.metrics import average_precision
from benchmark.methods.vanilla import Vanilla
from benchmark.nn.backbones.gat import Gat
from benchmark.nn.backbones.gcn import Gcn
from benchmark.nn.backbones.hgt import Hgt
from benchmark.nn.backbones.sage import Sage
from benchmark.nn.classifier import Classifier
from benchmark.nn.training import Training
from benchmark.runner.job import execute
from tests.samples import job_of, plain_data, task_of, typed_data


def test_training_stops_early_and_returns_the_best_epoch():
    task = task_of(plain_data((600, 150), shift=0.2))
    outcome = execute(job_of(Vanilla, task, patience=7, learning_rate=0.1))
    curve = outcome.series["validation_score"]
    assert outcome.epochs == len(curve) == curve.index(max(curve)) + 8
    nodes, labels = task.validation
    assert average_precision(labels == 1, outcome.scores[nodes]) == pytest.approx(max(curve))
    assert curve[-1] < max(curve)


def test_a_diverging_run_fails_with_its_reason():
    outcome = execute(job_of(Vanilla, task_of(plain_data()), learning_rate=1e30))
    assert (outcome.status, outcome.scores) == ("failed", None)
    assert "The loss became" in outcome.reason


@pytest.mark.parametrize("backbone", [Gcn, Sage, Gat, Hgt])
def test_a_step_stays_on_another_device(backbone):
    """Torch's `meta` device holds no data, but refuses a stray CPU tensor just as a GPU does."""
    with torch.device("meta"):
        model = Classifier(task_of(typed_data()), backbone, Training())
        model.loss(0).backward()
    assert {p.grad.device.type for p in model.parameters() if p.grad is not None} == {"meta"}
