"""From a worker's outcome to the run's record."""

import time

import numpy as np

from benchmark.arrays import Ints
from benchmark.graph.labelled import Part
from benchmark.protocol.splits import PARTS
from benchmark.records.record import Counts, Provenance, Record
from benchmark.records.store import Scores
from benchmark.runner import provenance
from benchmark.runner.job import Outcome
from benchmark.runner.plan import Cell
from benchmark.runner.scoring import Scorecard
from benchmark.runner.study import Study


def record_of(
    cell: Cell, parts: Ints, outcome: Outcome, study: Study
) -> tuple[Record, Scores | None]:
    problem, card = cell.problem, None
    if outcome.scores is not None:
        card = Scorecard(problem, parts, outcome.scores[problem.position])
    train, validation, test = (int(np.sum(parts == part)) for part in PARTS)
    minority_test = int(np.bincount(problem.data.labels[parts == Part.TEST]).min())
    record = Record(
        key=cell.key,
        setting=cell.setting,
        variant=cell.variant,
        seed=cell.seed,
        parameters=cell.entrant.parameters,
        trial=cell.trial,
        pruned=outcome.pruned,
        lost=outcome.lost,
        status=outcome.status,
        reason=outcome.reason,
        metrics=card.metrics(Part.TEST) if card and cell.trial is None else {},
        validation_metrics=card.metrics(Part.VALIDATION) if card else {},
        threshold=card.threshold if card else None,
        counts=Counts(train=train, validation=validation, test=test, minority_test=minority_test),
        growth=outcome.growth,
        epochs=outcome.epochs,
        seconds=outcome.seconds,
        peak_mib=outcome.peak_mib,
        provenance=Provenance(
            finished=time.time(),
            device=study.device,
            threads=study.threads,
            commit=provenance.commit(),
            versions=provenance.versions(),
        ),
    )
    return record, Scores(card.scores, parts) if card else None
