import json

import numpy as np
import pytest

WORDS = [
    "great",
    "awful",
    "guitar",
    "string",
    "pedal",
    "tuner",
    "cable",
    "loud",
    "I",
    "we",
    "the",
    "WOW",
    "café",
    "007",
    "NA",
]


@pytest.fixture
def reviews():
    """Seeded reviews for either recipe, with both sets of columns."""
    rng = np.random.default_rng(0)
    rows = []
    for _ in range(200):
        user, product, stars, day = rng.integers([0, 0, 1, 15_000], [40, 50, 6, 15_060]).tolist()
        text = " ".join(rng.choice(WORDS, 6)) + f' w{user % 25}x, "so"\n' * 4 + "Yes!"
        user_id, product_id = ["NA", f"{user:03}"][user > 0], f"p{product}"
        yelp = {"user_id": user_id, "business_id": product_id, "stars": float(stars)}
        yelp |= {"date": f"{np.datetime64(day, 'D')} 23:10:00", "text": text}
        yelp |= {"useful": int(user % 5 > 0), "funny": 0, "cool": 1}
        amazon = {"reviewerID": user_id, "asin": product_id, "overall": float(stars)}
        amazon |= {"unixReviewTime": day * 86_400, "reviewText": text, "reviewerName": "x" * user}
        amazon |= {"helpful": [6 if user % 5 else 1, 7]}
        rows.append({"yelp": yelp, "amazon": amazon})
    return {recipe: [row[recipe] for row in rows] for recipe in ("yelp", "amazon")}


@pytest.fixture
def save(tmp_path):
    def write(rows, name="reviews.json", spell=json.dumps):
        (tmp_path / name).write_text("".join(f"{spell(row)}\n" for row in rows), encoding="utf-8")
        return tmp_path / name

    return write
