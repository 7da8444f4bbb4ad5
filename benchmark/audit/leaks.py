"""From floors to likely leaks, in plain words and with the mend."""

from collections.abc import Iterable

from benchmark.audit.clusters import Clusters, cut_clusters
from benchmark.audit.columns import Column, best_columns
from benchmark.audit.question import Question
from benchmark.escaping import one_line
from benchmark.protocol.problem import Problem

LOWEST_BAR = 2 / 3
ODDS_OVER_CHANCE = 10
FEWEST_RARE_NODES = 20
FEWEST_CUT_CLUSTERS = 10


def likely_leaks(problem: Problem) -> list[str]:
    """A few sentences for each likely leak under the first split. Nothing is trained."""
    question = Question.of(problem)
    return name_leaks(question, best_columns(question), cut_clusters(question))


def alarm_bar(question: Question) -> float | None:
    """The AUC-PRC from which a floor is suspect. None where luck alone could reach it."""
    if question.rare.sum() < FEWEST_RARE_NODES:
        return None
    # Where the rare class is not so rare, an honest feature passes the lowest bar with ease.
    odds = ODDS_OVER_CHANCE * question.chance / (1 - question.chance)
    return max(LOWEST_BAR, odds / (1 + odds))


def name_leaks(
    question: Question, columns: Iterable[Column], clusters: Iterable[Clusters]
) -> list[str]:
    if (bar := alarm_bar(question)) is None:
        return []
    chance = f"where chance is {question.chance:.2f}"
    leaks = [
        f"Feature {column.name} alone scores AUC-PRC {column.held_out:.2f}, {chance}. It may be "
        "made from the label, or recorded after it. If so, remove it from the data."
        for column in columns
        if min(column.fitted, column.held_out) >= bar
    ]
    suspects = [c for c in clusters if c.auc_prc >= bar and c.cut >= FEWEST_CUT_CLUSTERS]
    # Groups are often the components over again. One mend is named once, with the graph's words.
    for each in {each.inside_groups: each for each in suspects}.values():
        leaks.append(
            f"The split cuts through {each.cut:,} small {each.kind}, and {each.pure:,} of them "
            f"hold one label only. Copying the training labels within each scores AUC-PRC "
            f"{each.auc_prc:.2f}, {chance}. Each may be one person or account, such as a reviewer, "
            f"that a model only has to recognise. {_keep_together(each)}"
        )
    return list(map(one_line, leaks))


def _keep_together(clusters: Clusters) -> str:
    if clusters.inside_groups:
        return "Use --split grouped, which keeps them whole."
    return (
        "Give the nodes of each the same value in a `group` column of the nodes table (in Python, "
        "in `groups`), and use --split grouped."
    )
