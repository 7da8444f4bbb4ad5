"""Time and memory of `build-reviews` on generated reviews.

python -m perf.review_graphs yelp 25000 100000 --reviews-per-user 3.5
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path
from string import ascii_lowercase
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmark.arrays import Ints

VOCABULARY, WORDS_PER_REVIEW, REVIEWS_PER_PRODUCT = 100_000, 100, 45
STOP_WORDS = ["the", "and", "I", "a", "to", "it", "of", "is", "for", "this"]


def generate(recipe: str, count: int, reviews_per_user: float) -> Iterator[dict[str, Any]]:
    """Words follow Zipf's law, and half of them are stop words, as in English."""
    rng = np.random.default_rng(0)

    def owners(total: int) -> Ints:
        activity = rng.lognormal(sigma=1.2, size=total)
        repeats = rng.choice(total, count - total, p=activity / activity.sum())
        return rng.permutation(np.r_[np.arange(total), repeats])

    users, products = owners(int(count / reviews_per_user)), owners(count // REVIEWS_PER_PRODUCT)
    made_up = map("".join, islice(product(ascii_lowercase, repeat=6), VOCABULARY))
    words = np.array([*STOP_WORDS, *made_up], object)
    zipf = 1 / (np.arange(VOCABULARY) + 20) ** 1.2
    cumulative = np.r_[np.full(len(STOP_WORDS), 0.05), zipf / zipf.sum() / 2].cumsum()
    for user, item in zip(users, products, strict=True):
        drawn = cumulative[:-1].searchsorted(rng.random(rng.geometric(1 / WORDS_PER_REVIEW)))
        stars, day, votes = rng.integers([1, 13_000, 0], [6, 17_000, 12]).tolist()
        shared = [f"{user:022}", f"{item:022}", stars, " ".join(words[drawn]) + "."]
        if recipe == "yelp":
            names = "user_id business_id stars text date useful"
            own: list[Any] = [str(np.datetime64(day, "D")), votes // 4]
        else:
            names = "reviewerID asin overall reviewText unixReviewTime helpful reviewerName"
            own = [day * 86_400, [max(votes - day % 3, 0), votes], "name"]
        yield dict(zip(names.split(), shared + own, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", choices=["yelp", "amazon"])
    parser.add_argument("counts", type=int, nargs="+")
    parser.add_argument("--reviews-per-user", type=float, default=3.5)
    options = parser.parse_args()
    for count in options.counts:
        with TemporaryDirectory() as folder:
            source = Path(folder, "reviews.json")
            with source.open("w") as file:
                for review in generate(options.recipe, count, options.reviews_per_user):
                    print(json.dumps(review), file=file)
            command = [sys.executable, "-m", "benchmark", "build-reviews", str(source)]
            start = time.perf_counter()
            child = subprocess.Popen([*command, "--recipe", options.recipe, "--to", f"{folder}/g"])
            usage = os.wait4(child.pid, 0)[2]
            print(
                f"{count:,} reviews: {time.perf_counter() - start:.1f} s, "
                f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 1024:.0f} MiB",
                flush=True,
            )


if __name__ == "__main__":
    main()
