import re
import shlex
from pathlib import Path

from benchmark.errors import BenchmarkError

TEMPLATE = '''\
import numpy as np
from pydantic import Field

from benchmark.arrays import dense
from benchmark.parameters import Range
from benchmark.plugins.method import Augmenter
from benchmark.plugins.run import Run
from benchmark.protocol.task import Task


class {title}Method(Augmenter):
    """Copies minority nodes with their edges, and adds noise to the copies' features."""

    name = "{name}"
    search_space = {{"noise": Range(0.01, 1.0, log=True)}}

    noise: float = Field(default=0.1, ge=0)
    """Standard deviation of the noise, relative to each feature's value."""

    def augment(self, task: Task, run: Run) -> Task:
        sources, labels = task.draw_sources(self.ratio, run.rng)
        features = dense(task.graph.target_features[sources])
        jitter = run.rng.normal(1, self.noise, features.shape).astype(np.float32)
        return task.with_nodes(features * jitter, labels, task.edges_of(sources))
'''


def command(name: str, /, *, plugins: Path = Path("plugins")) -> None:
    """Write a working method for you to edit.

    Parameters
    ----------
    name
        Lower-case letters, digits and hyphens, as in my-method.
    plugins
        The folder to write it in.
    """
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,63}", name):
        raise BenchmarkError(f"{name!r} cannot name a method. Write it like my-method.")

    from benchmark.plugins.registry import Registry
    from benchmark.records.files import write_atomically

    path = plugins / f"{name.replace('-', '_')}.py"
    if path.exists():
        raise BenchmarkError(f"{path} already exists. Choose another name.")
    if name in Registry([plugins] if plugins.is_dir() else []).methods:
        raise BenchmarkError(f"There already is a method named {name!r}. Choose another name.")
    title = re.sub("[-_]", "", name.title())
    write_atomically(path, TEMPLATE.format(name=name, title=title).encode())
    folder = shlex.quote(str(plugins))
    print(f"Wrote {path}. Next:")
    print(f"python -m benchmark check {name} --plugins {folder}")
    print(f"python -m benchmark run --methods {name} --datasets cora --plugins {folder}")
