import numpy as np
import scipy.sparse as sp

from benchmark.graph.graph import Graph
from benchmark.graph.labelled import LabelledGraph
from benchmark.plugins.dataset import Card
from benchmark.plugins.download import Download

from ._shared import GITHUB, SMALLEST_CLASS, ManyClasses

SOURCE = f"{GITHUB}/liun-online/HeCo/20e8ca2042838877b2c815279920218b6bbea1db/data/acm"
SHA256 = {
    "a_feat.npz": "e2f2ac8d357310149fc7badbf32ea0b171dec25aad6c37ec45de592666c65555",
    "labels.npy": "019284b3e6a58fc8ebd432fb99aaaf183ad41dbf56b8ca7af0b56dca9dd844b5",
    "p_feat.npz": "9e1019dfceaaabb19ee5b5f09de3147ffbaa818b43c3fc3f92bdfaf4ed5f02f4",
    "pa.txt": "e67385fc13c3b3b624d81de7eb6e4245d9aeafa063c5466c6fab0f151bcb84d6",
    "ps.txt": "3da7615ef5567c5f7f1ab9ec770c4b4b8b6a54790baa1cda3d4499329dfc22d5",
}


class Acm(ManyClasses):
    """The smallest of three fields among ACM papers, linked to their authors and subjects."""

    name = "acm"
    card = Card(
        source="As published with HeCo.",
        credit="Wang et al. 2021.",
        counts="4,019 papers (965 in the minority), 7,167 authors and 60 subjects; 13,407 "
        "paper-author and 4,019 paper-subject edges; 1,902 features.",
        changes=(SMALLEST_CLASS, "Subjects have no features, so their degree stands in."),
        caveats=("No edge joins two papers, so GraphSMOTE's synthetic nodes have no neighbours.",),
    )

    def load_all_classes(self) -> LabelledGraph:
        path = {
            file: Download("acm", f"{SOURCE}/{file}", sha256).fetch()
            for file, sha256 in SHA256.items()
        }
        authors, subjects = (np.loadtxt(path[file], np.int64).T for file in ("pa.txt", "ps.txt"))
        features = {
            "paper": sp.load_npz(path["p_feat.npz"]),
            "author": sp.load_npz(path["a_feat.npz"]),
            "subject": np.empty((subjects[1].max() + 1, 0)),
        }
        edges = {("paper", "by", "author"): authors, ("paper", "on", "subject"): subjects}
        labels = np.load(path["labels.npy"]).astype(np.int64)
        return LabelledGraph(Graph.build(features, edges, "paper"), labels, ("0", "1", "2"))
