"""Live progress on standard error: a bar in a terminal, and a line per run everywhere."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from rich import progress
from rich.console import Console

from benchmark.analysis.metrics import primary_metric
from benchmark.records.record import Record


class Progress:
    def __init__(self, total: int) -> None:
        self.console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self.display = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TimeElapsedColumn(),
            console=self.console,
            transient=True,
            refresh_per_second=2,
            disable=not (self.console.is_terminal or self.console.is_jupyter),
        )
        self.total, self.done = total, 0
        self.overall = self.display.add_task(f"{total} runs", total=total)

    def __enter__(self) -> Self:
        self.display.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.display.stop()

    @contextmanager
    def running(self, name: str) -> Iterator[None]:
        task = self.display.add_task(name, total=None)
        try:
            yield
        finally:
            self.display.remove_task(task)

    def finish(self, name: str, record: Record) -> None:
        self.done += 1
        self.display.advance(self.overall)
        result = f"{record.status}. {record.reason}"
        if record.status == "ok":
            metric = primary_metric(len(record.setting.classes))
            result = f"validation {metric} {record.validation_metrics[metric]:.3f}"
            result += f", {record.seconds:.1f} s"
        self.console.print(f"[{self.done}/{self.total}] {name}: {result}")
