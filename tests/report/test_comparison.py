import csv
import io

import numpy as np
import pytest
from scipy import stats

from benchmark.records.store import current
from benchmark.report.comparison import compare
from benchmark.report.render import render
from tests.records import made_up

BASE = [0.50, 0.55, 0.45, 0.52, 0.48]
GAINS = np.array([0.10, 0.12, 0.09, 0.11, 0.13])


def study(**setting):
    return [
        *made_up("vanilla", BASE, **setting),
        *made_up("vanilla", [0.1] * 5, backbone="hgt", **setting),
        *made_up("good", BASE + GAINS, **setting),
        *made_up("same", BASE, **setting),
    ]


def test_a_method_is_tested_against_vanilla_on_its_own_backbone():
    (comparison,) = compare(study())
    good, same = comparison.rows[2:]
    t = GAINS.mean() / np.sqrt(GAINS.var(ddof=1) * (1 / 5 + 20 / 70))
    assert comparison.against_reference[good].p == pytest.approx(2 * 2 * stats.t.sf(t, 4))
    verdicts = [comparison.verdict(comparison.against_reference[row]) for row in (good, same)]
    assert verdicts == ["better", "not distinguishable"]
    assert comparison.best is good


def test_one_fixed_split_gets_the_plain_test_and_a_narrower_claim():
    (comparison,) = compare(records := study(resampled=False))
    assert comparison.against_reference[comparison.rows[2]].p == pytest.approx(
        2 * stats.ttest_1samp(GAINS, 0).pvalue
    )
    assert "on this graph" in " ".join(render(records).split())


def test_no_verdict_under_twenty_minority_test_nodes():
    text = render(study(minority_test=19))
    assert "no verdict" in text
    assert "better" not in text


def test_datasets_are_ranked_together_but_synthetic_ones_are_left_out():
    text = render(
        [*study(dataset="a"), *study(dataset="b"), *study(dataset="c", synthetic=True)], "md"
    )
    assert "Mean rank over a, b\n" in text
    assert "| good | 1.00 |\n| same | 2.50 |\n| vanilla | 2.50 |\n| vanilla (hgt) | 4.00 |" in text


def test_versions_of_a_method_are_never_pooled_and_the_last_wanted_is_shown():
    records = [*made_up("mine", [0.1] * 3), *made_up("mine", [0.9] * 2, code="edited", finished=1)]
    assert [record.metrics["auc_prc"] for record in current(records, {})] == [0.9] * 2
    reverted = {records[0].key: 2}
    assert [record.metrics["auc_prc"] for record in current(records, reverted)] == [0.1] * 3


def test_rows_from_earlier_data_are_kept_but_not_compared_with_later_ones():
    later = [
        record.model_copy(update={"setting": record.setting.model_copy(update={"key": "later"})})
        for record in made_up("vanilla", BASE, finished=1)
    ]
    comparisons = compare(current([*made_up("vanilla", BASE), *made_up("good", BASE), *later], {}))
    found = [(each.outdated, [row.variant.method for row in each.rows]) for each in comparisons]
    assert found == [(False, ["vanilla"]), (True, ["good"])]


def test_names_stay_text_in_every_format():
    records = [*made_up("vanilla", BASE), *made_up("=A1|<b>$x_&[red]\x1b", BASE)]
    assert list(csv.DictReader(io.StringIO(render(records, "csv"))))[1]["method"].startswith("'=A1")
    assert r"=A1\|\<b\>\$x\_\&\[red\]" in render(records, "md")
    assert r"=A1\textbar{}\textless{}b\textgreater{}\$x\_\&{[}red{]}" in render(records, "latex")
    assert "=A1|<b>$x_&[red]" in render(records)
    assert "\x1b" not in render(records)
