"""Time and memory of `build-reviews` on generated reviews."""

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
from perf.measuring import print_table

VOCABULARY, WORDS_PER_REVIEW, REVIEWS_PER_PRODUCT = 100_000, 100, 45
CASES = [
    ("yelp", 10_000, 3.5),
    ("yelp", 100_000, 3.5),
    ("yelp", 100_000, 1.3),
    ("amazon", 100_000, 3.5),
    ("amazon", 1_000_000, 3.5),
]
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


def build(folder: Path, recipe: str, count: int, reviews_per_user: float) -> tuple[float, float]:
    """Write `folder/graph`, and return the command's seconds and peak MiB."""
    source = folder / "reviews.json"
    with source.open("w") as file:
        for review in generate(recipe, count, reviews_per_user):
            print(json.dumps(review), file=file)
    command = [sys.executable, "-m", "benchmark", "build-reviews", str(source), "--recipe", recipe]
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    child = subprocess.Popen([*command, "--to", str(folder / "graph")], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def built(folder: Path, recipe: str, count: int) -> Path:
    build(folder, recipe, count, reviews_per_user=3.5)
    return folder / "graph"


def measure() -> None:
    def row(recipe: str, count: int, reviews_per_user: float) -> list[str]:
        with TemporaryDirectory() as folder:
            seconds, peak = build(Path(folder), recipe, count, reviews_per_user)
        users = int(count / reviews_per_user)
        return [f"`{recipe}`", f"{count:,}", f"{users:,}", f"{seconds:.0f}", f"{peak:,.0f}"]

    header = ["Recipe", "Reviews", "Users", "Seconds", "Peak MiB"]
    print_table("`build-reviews`", header, (row(*case) for case in CASES))
