"""The config that an output folder keeps, so that one command repeats its study."""

from pathlib import Path

import tomli_w

from benchmark.records.files import write_atomically
from benchmark.runner import provenance
from benchmark.runner.plan import digest
from benchmark.runner.study import Study

ABOUT_THE_MACHINE = {"jobs", "scheduler", "out"}


def keep_config(study: Study) -> None:
    """Write `study.toml`, and a copy in `studies/` that later studies do not overwrite."""
    entries = [*study.methods, *study.datasets, *study.backbone]
    if not all(isinstance(entry, str | Path) for entry in entries):
        return  # A config cannot hold Python objects. Their script repeats the study.
    config = study.model_dump(mode="json", exclude=ABOUT_THE_MACHINE, exclude_none=True)
    versions = {**provenance.versions(), "commit": provenance.commit() or "unknown"}
    content = tomli_w.dumps({**config, "versions": versions}).encode()
    for name in ("study.toml", f"studies/{digest(config, versions)}.toml"):
        write_atomically(study.out / name, content)
