"""Killing a study at random moments. For a longer trial: python -m tests.crashing 20"""

import random
import signal
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.studies import TINY, mlflow_runs, scores_in, start, wait_until

STUDY = ("run", "--methods", "smote", "graphsmote", "reweight", "--seeds", 6, *TINY)


def kill_and_resume(out, kills, seed, study=STUDY):
    """Stop the parent or a worker `kills` times, then finish. Returns how many kills landed."""
    rng, landed = random.Random(seed), 0

    def progress():
        return len(list(out.glob("records/*.npz"))), [
            p.stat().st_mtime for p in out.glob("mlflow.db")
        ]

    for _ in range(kills):
        before, process = progress(), start(*study, "--out", out)
        # Most kills wait for the first write, or all would land in the imports.
        if rng.random() < 0.8:
            wait_until(lambda: progress() != before or process.poll() is not None)  # noqa: B023
            time.sleep(rng.uniform(0, 0.15))
        else:
            time.sleep(rng.uniform(0.5, 2.5))
        with suppress(psutil.NoSuchProcess):
            parent, worker_too = psutil.Process(process.pid), rng.random() < 0.4
            for worker in parent.children()[:worker_too]:
                worker.kill()
                time.sleep(0.05)
            parent.send_signal(rng.choice([signal.SIGINT, signal.SIGTERM, signal.SIGKILL]))
        process.communicate(timeout=120)
        landed += process.returncode != 0
    process = start(*study, "--out", out)
    _, stderr = process.communicate()
    assert process.returncode == 0, stderr
    return landed


def mirrored_keys(out):
    _, parents, children = mlflow_runs(out)
    assert [run.info.status for run in parents] == ["FINISHED"]
    assert {run.info.status for run in children} == {"FINISHED"}
    return sorted(run.data.tags["imbgraph.key"] for run in children)


if __name__ == "__main__":
    count = int(sys.argv[1])
    longer = (*STUDY[:6], 2 * count, *TINY)
    with tempfile.TemporaryDirectory() as folder:
        clean, killed = Path(folder, "clean"), Path(folder, "killed")
        kill_and_resume(clean, 0, 0, longer)
        landed = kill_and_resume(killed, count, 1, longer)
        assert scores_in(killed) == scores_in(clean)
        assert mirrored_keys(killed) == sorted(scores_in(clean))
        print(f"{landed} kills landed; {len(scores_in(clean))} records equal, each once in MLflow")
