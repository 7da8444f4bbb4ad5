"""The four citation graphs of ImGAGN's paper."""

from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar

import numpy as np

from benchmark.formats.matrices import read_npz
from benchmark.graph.labelled import LabelledGraph
from benchmark.plugins.dataset import Card
from benchmark.plugins.download import Download

from ._shared import GNN_BENCHMARK, GRAPH_DATA, SMALLEST_CLASS, ManyClasses
from .planetoid import read_planetoid

THINNING_SEED = 0


class Cora(ManyClasses):
    """Papers on rule learning among machine-learning papers, linked by citations."""

    name = "cora"
    card = Card(
        source="As packed by Shchur et al. 2018.",
        credit="McCallum et al. 2000.",
        counts="2,708 papers (180 in the minority), 5,278 edges, 1,433 features.",
        changes=(SMALLEST_CLASS, "Citations are made undirected."),
        caveats=("A plain GCN reaches AUC-ROC 0.99, which leaves a method little to gain.",),
    )

    def load_all_classes(self) -> LabelledGraph:
        sha256 = "068e22d90c3849b4057dfb05851741428992af058efcd4e7ebb4186f3d581de2"
        return read_npz(Download("cora", f"{GNN_BENCHMARK}/cora.npz", sha256).fetch())


class Citeseer(ManyClasses):
    """The smallest of six fields among computer-science papers, linked by citations."""

    name = "citeseer"
    card = Card(
        source="As packed by Shchur et al. 2018.",
        credit="Giles et al. 1998.",
        counts="3,312 papers (249 in the minority), 4,536 edges, 3,703 features.",
        changes=(SMALLEST_CLASS, "Citations are made undirected, and self loops dropped."),
        caveats=("AUC-PRC varies by about 0.1 from split to split.",),
    )

    def load_all_classes(self) -> LabelledGraph:
        sha256 = "280278b21b434c047922e8389518861416fb3ad39389c27865ff0e6bbb0aaab7"
        return read_npz(Download("citeseer", f"{GNN_BENCHMARK}/citeseer.npz", sha256).fetch())


class Thinned(ManyClasses):
    """A graph whose smallest class is thinned to the share that ImGAGN's paper gives."""

    share: ClassVar[float]

    natural_share: bool = False
    """Keep every node of the smallest class."""

    @abstractmethod
    def load_whole(self) -> LabelledGraph: ...

    def load_all_classes(self) -> LabelledGraph:
        data = self.load_whole()
        if self.natural_share:
            return data
        rare = data.labels == data.class_counts.argmin()
        kept = round(self.share / (1 - self.share) * np.count_nonzero(~rare))
        removed = np.random.default_rng(THINNING_SEED).permutation(np.flatnonzero(rare))[kept:]
        return data.select(np.delete(np.arange(len(rare)), removed))


class Pubmed(Thinned):
    """The rarest of three kinds of diabetes paper, linked by citations."""

    name = "pubmed"
    share = 0.0525
    card = Card(
        source="As packed by Yang et al. 2016.",
        credit="Sen et al. 2008.",
        counts="16,479 papers (865 in the minority), 35,107 edges, 500 features.",
        changes=(
            SMALLEST_CLASS,
            "Nodes of the smallest class are removed, with a fixed seed, until it is 5.25% of the "
            "graph. `natural_share=true` keeps all 19,717 nodes, of which it is 20.8%.",
        ),
        caveats=("ImGAGN's own Pubmed was never released. This one only has its minority share.",),
    )

    def load_whole(self) -> LabelledGraph:
        return replace(read_planetoid("pubmed"), splits=None)


class Dblp(Thinned):
    """The smallest of four research areas in DBLP, linked by citations."""

    name = "dblp"
    share = 0.0131
    card = Card(
        source="As packed by Bojchevski and Günnemann 2018.",
        credit="Pan et al. 2016.",
        counts="15,943 papers (209 in the minority), 49,085 edges, 1,639 features.",
        changes=(
            SMALLEST_CLASS,
            "Nodes of the smallest class are removed, with a fixed seed, until it is 1.31% of the "
            "graph. `natural_share=true` keeps all 17,716 nodes, of which it is 11.2%.",
        ),
        caveats=(
            "ImGAGN's DBLP is another graph, of 20,783 nodes and 10 classes, and was never "
            "released. This one only has its minority share.",
        ),
    )

    def load_whole(self) -> LabelledGraph:
        sha256 = "733c4ec2eec712a3c2b6cf9660ba9f4e1bdf4ce27869114f1de29d8e7a5a24f5"
        return read_npz(Download("dblp", f"{GRAPH_DATA}/dblp.npz", sha256).fetch())
