"""The user-product graphs that FlashGAN's first author released with its sister paper, FincGAN."""

import logging
from dataclasses import replace
from typing import ClassVar

from benchmark.formats.assembly import assemble
from benchmark.formats.dgl import dgl_file_contents, require_dgl
from benchmark.graph.labelled import LabelledGraph
from benchmark.plugins.dataset import Card, Dataset
from benchmark.plugins.download import GitBlob

from ._published import UNTRIED, require_counts
from ._shared import GITHUB
from .fraud_reviews import NOT_COMPARABLE

log = logging.getLogger(__name__)
SOURCE = f"{GITHUB}/lucas-hc-hsu/FincGAN/5e81d97e14e1280587f1ffca54c67fae73acb77f/graph"


def _card(credit: str, counts: str) -> Card:
    return Card(
        source="A DGL file from FlashGAN's first author, released with FincGAN. It needs DGL.",
        credit=credit,
        counts=counts,
        changes=(
            "Splits are drawn at random. `--split given` uses the file's one.",
            "`p-u` is `u-p` from its other end, so the two are one relation.",
        ),
        caveats=(UNTRIED, NOT_COMPARABLE),
    )


class UserProduct(Dataset):
    split = "random"
    file: ClassVar[GitBlob]
    published: ClassVar[dict[str, int]] = {}

    def load(self) -> LabelledGraph:
        require_dgl()
        contents = dgl_file_contents(self.file.fetch())
        found = {f"{kind}s": count for kind, count in contents.counts.items()}
        found |= {f"{name} edges": len(pairs[0]) for (_, name, _), pairs in contents.edges.items()}
        require_counts(self.name, found, self.published)
        if not self.published:
            counts = ", ".join(f"{count:,} {what}" for what, count in found.items())
            log.warning("No counts were published for %s. It has %s.", self.name, counts)
        return replace(assemble(contents), classes=("benign", "spam"))


class YelpFlashgan(UserProduct):
    """Spammers among Yelp's users, in a graph of users and the businesses that they review."""

    name = "yelp-flashgan"
    file = GitBlob(name, f"{SOURCE}/yelp.bin", "a9d9ae3c86aebc20483dda54482e437c7adf5ec1")
    card = _card(
        "Yelp; the graph is by the authors of FincGAN.",
        "Not documented for this file, so loading reports them. FlashGAN's Table 3 has 5,052 users "
        "(19% spam) and 649 products.",
    )


class AmazonFlashgan(UserProduct):
    """Spammers among Amazon's users, in a graph of users and the instruments that they review."""

    name = "amazon-flashgan"
    file = GitBlob(name, f"{SOURCE}/amazon.bin", "6dcfbbb2260a264385346eb94319f343d573512f")
    published = {
        "users": 7_017,
        "products": 4_684,
        "u-u edges": 535_244,
        "u-p edges": 12_169,
        "p-u edges": 12_169,
        "p-p edges": 101_678,
    }
    card = _card(
        "McAuley and Leskovec 2013; the graph is by the authors of FincGAN.",
        "7,017 users and 4,684 products; 535,244 user-user, 12,169 user-product and 101,678 "
        "product-product edges as the file lists them. Those are FlashGAN's Table 3.",
    )
