from dataclasses import replace

from benchmark.formats.matrices import read_npz
from benchmark.graph.labelled import LabelledGraph
from benchmark.plugins.dataset import Card, Dataset
from benchmark.plugins.download import Download

from ._shared import GITHUB

FILE = Download(
    "tolokers",
    f"{GITHUB}/yandex-research/heterophilous-graphs/a431395582e929d88271309716bea4fe24ce6318"
    "/data/tolokers.npz",
    "dacf3ac94cec53d03cd2adb5255c08b33dee1656c33ca8164a464bd9450a1667",
)


class Tolokers(Dataset):
    """Banned workers on the Toloka crowdsourcing platform, linked by the tasks they share."""

    name = "tolokers"
    backbone = "hgt"
    split = "random"
    card = Card(
        source="The heterophilous graph collection.",
        credit="Platonov et al. 2023.",
        counts="11,758 workers (2,566 banned), 519,000 edges, 10 features.",
        changes=("Splits are drawn at random. `--split given` uses the file's ten.",),
        caveats=(
            "GADBench's published figures match a graph with each edge in one direction only, and "
            "are 3 to 6 points lower than those on this undirected graph.",
        ),
    )

    def load(self) -> LabelledGraph:
        return replace(read_npz(FILE.fetch()), classes=("not banned", "banned"))
