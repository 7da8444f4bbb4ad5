"""The co-purchase and co-author graphs of Shchur et al. (2018)."""

from benchmark.formats.matrices import read_npz
from benchmark.graph.labelled import LabelledGraph
from benchmark.plugins.dataset import Card
from benchmark.plugins.download import Download

from ._shared import GRAPH_DATA, SMALLEST_CLASS, ManyClasses


def _card(counts: str) -> Card:
    return Card(
        source="As packed in the GraphData collection.",
        credit="Shchur et al. 2018.",
        counts=counts,
        changes=(SMALLEST_CLASS,),
        caveats=("The minority is a category like any other: it does not try to hide.",),
    )


class Photo(ManyClasses):
    """The smallest category of Amazon's photo products, linked when bought together."""

    name = "photo"
    card = _card("7,650 products (331 in the minority), 119,081 edges, 745 features.")

    def load_all_classes(self) -> LabelledGraph:
        sha256 = "f0552bc8bcdb103c25b07cf4619bd9458af435c0728dc8366e86ffb912018c25"
        return read_npz(Download(self.name, f"{GRAPH_DATA}/amazon_photo.npz", sha256).fetch())


class Computers(ManyClasses):
    """The smallest category of Amazon's computer products, linked when bought together."""

    name = "computers"
    card = _card("13,752 products (291 in the minority), 245,861 edges, 767 features.")

    def load_all_classes(self) -> LabelledGraph:
        sha256 = "bffa1720ee30487a6f10f2ad57741d1a401d89a31a6a4c5c6de1ba42a1f2a0e0"
        return read_npz(Download(self.name, f"{GRAPH_DATA}/amazon_cs.npz", sha256).fetch())


class CoauthorCs(ManyClasses):
    """The smallest field among computer scientists, linked by joint papers."""

    name = "coauthor-cs"
    card = _card("18,333 authors (118 in the minority), 81,894 edges, 6,805 features.")

    def load_all_classes(self) -> LabelledGraph:
        sha256 = "48e79e9e838aab635ca8fff852d25cb804c0d8ed79e5bae0f1a8f2d147b2188d"
        return read_npz(Download(self.name, f"{GRAPH_DATA}/coauthor_cs.npz", sha256).fetch())
