from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from scipy.stats import entropy, kurtosis
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmark.formats.tables import read_tables
from benchmark.reviews import links, similarity, text
from benchmark.reviews.build import PRODUCT_PRODUCT, USER_PRODUCT, USER_USER, build_reviews


@pytest.fixture(autouse=True)
def _many_blocks(monkeypatch):
    monkeypatch.setattr(similarity, "CELLS_AT_ONCE", 200)
    monkeypatch.setattr(links, "PAIRS_AT_ONCE", 50)


def pairs(data, relation):
    heads, tails = data.graph.edges[relation].nonzero()
    named = zip(data.ids[relation[0]][heads], data.ids[relation[2]][tails], strict=True)
    return {(a, b) for a, b in named if relation == USER_PRODUCT or a < b}


def features(data, kind):
    return pd.DataFrame(data.graph.features[kind], data.ids[kind], data.feature_names[kind])


def cosines(texts):
    vectors = TfidfVectorizer(stop_words="english").fit_transform(texts)
    return (vectors @ vectors.T).toarray()


def user_cosines(table, user, column):
    documents = table.groupby(user)[column].agg(" ".join)
    matrix = cosines(documents)
    return {(a, b): matrix[i, j] for (i, a), (j, b) in combinations(enumerate(documents.index), 2)}


@pytest.mark.parametrize("recipe", ["yelp", "amazon"])
def test_votes_change_labels_and_no_feature_or_edge(recipe, reviews, save):
    before = build_reviews(recipe, save(reviews[recipe]))
    for row in reviews[recipe][:120]:
        row |= {"helpful": [1, 9]} if recipe == "amazon" else {"useful": 0, "funny": 8, "cool": 5}
    reviews[recipe][-1] |= {"helpful": [900, 900], "useful": 900}
    after = build_reviews(recipe, save(reviews[recipe]))

    assert not np.array_equal(*(np.array(d.classes)[d.labels] for d in (before, after)))
    for kind in ("user", "product"):
        pd.testing.assert_frame_equal(
            features(before, kind), features(after, kind), check_exact=True
        )
    assert list(before.graph.edges) == list(after.graph.edges)
    assert all(pairs(before, each) == pairs(after, each) != set() for each in before.graph.edges)


def test_labels_at_the_bounds(reviews, save):
    votes = {"a": [14, 20], "b": [15, 20], "c": [0, 19]}
    rows = [reviews["amazon"][0] | {"reviewerID": k, "helpful": v} for k, v in votes.items()]
    assert build_reviews("amazon", save(rows)).labels.tolist() == [1, 0, -1]
    rows = [
        reviews["yelp"][0] | {"user_id": user, "useful": int(n < useful)}
        for user, useful in {"a": 3, "b": 4}.items()
        for n in range(10)
    ]
    assert build_reviews("yelp", save(rows)).labels.tolist() == [1, 0]


def test_amazon_edges_match_brute_force(reviews, save, monkeypatch):
    monkeypatch.setattr(text, "TEXTS_AT_ONCE", 30)
    rows = reviews["amazon"]
    data = build_reviews("amazon", save(rows))
    similar = user_cosines(pd.DataFrame(rows), "reviewerID", "reviewText")
    similar = {pair for pair, value in similar.items() if value > 0.6}
    alike = {
        (a["reviewerID"], b["reviewerID"])
        for a in rows
        for b in rows
        if (a["asin"], a["overall"]) == (b["asin"], b["overall"])
        and abs(a["unixReviewTime"] - b["unixReviewTime"]) <= 7 * 86_400
        and a["reviewerID"] < b["reviewerID"]
    }
    assert similar - alike
    assert alike - similar
    assert pairs(data, USER_USER) == similar | alike
    assert pairs(data, USER_PRODUCT) == {(row["reviewerID"], row["asin"]) for row in rows}


def test_yelp_edges_match_brute_force(reviews, save):
    table = pd.DataFrame(reviews["yelp"])
    similar = user_cosines(table, "user_id", "text")
    top = set(sorted(similar, key=similar.get)[-(len(similar) // 100) :])
    visitors = table.groupby("business_id")["user_id"].unique()
    met = {pair for users in visitors for pair in combinations(sorted(users), 2)}
    assert top - met
    assert pairs(build_reviews("yelp", save(reviews["yelp"])), USER_USER) == top | met


@pytest.mark.parametrize("threshold", [0.2, 0.6])
def test_the_cheap_bound_loses_no_similar_pair(threshold):
    counts = np.random.default_rng(0).poisson(2 / np.arange(1, 40), (150, 39))
    vectors = text.tf_idf(sp.csr_array(counts.astype("f")))
    expected = np.triu((vectors @ vectors.T).toarray(), 1) > threshold
    assert expected.any()
    assert np.array_equal(similarity.pairs_above(vectors, threshold).toarray(), expected)


def test_top_pairs_survive_a_rising_floor_and_leave_out_ties():
    vectors = text.tf_idf(sp.random_array((150, 30), density=0.3, rng=0, dtype="f").tocsr())
    exact = np.triu((vectors @ vectors.T).toarray(), 1)
    expected = exact > np.sort(exact.ravel())[-1118]
    assert np.array_equal(similarity.top_pairs(vectors, 0.1).toarray(), expected)
    assert similarity.top_pairs(sp.csr_array(np.ones((50, 1), "f")), 0.1).nnz == 0


@pytest.mark.parametrize(("kind", "key"), [("user", "user_id"), ("product", "business_id")])
def test_yelp_behaviour_matches_a_plain_loop(kind, key, reviews, save):
    found = features(build_reviews("yelp", save(reviews["yelp"])), kind)
    table = pd.DataFrame(reviews["yelp"]).assign(day=lambda t: pd.to_datetime(t.date))
    similar = cosines(table.text)
    for name, own in table.groupby(key):
        peers = [table[table.business_id == each] for each in own.business_id]
        deviations = np.abs(own.stars - [each.stars.mean() for each in peers])
        ranks = np.array([1 + sum(p.day < day) for p, day in zip(peers, own.day, strict=True)])
        gaps = own.day.sort_values().diff().dropna().dt.days
        inner = [similar[pair] for pair in combinations(own.index, 2)] or [0]
        expected = {
            "review_cnt": len(own),
            "star_avg": own.stars.mean(),
            "MNR": own.day.value_counts().max(),
            "PR": (own.stars > 3).mean(),
            "NR": (own.stars < 3).mean(),
            "RD_avg": deviations.mean(),
            "RD_weighted_sum": (deviations / ranks**1.5).sum(),
            "BST": own.day.nunique() == 1,
            "ERD": entropy(own.stars.value_counts(), base=2),
            "ETG": entropy(gaps.map(int.bit_length).value_counts(), base=2) if len(gaps) else 0,
            "RCS_max": max(inner),
            "RCS_avg": np.mean(inner),
        }
        np.testing.assert_allclose(found.loc[name, list(expected)], [*expected.values()], atol=1e-5)


def test_style_of_a_text():
    style = text.read_texts(pd.Series(["I LOVE my amp!! The cable is awful. Why?", ""])).style
    expected = {"PCW": 1 / 9, "PC": 7 / 28, "PP1": 2 / 9, "RES": 1 / 3, "L": 9}
    assert dict(style.iloc[0]) == pytest.approx(expected | {"PW": 1 / 9, "NW": 1 / 9, "OW": 7 / 9})
    assert not style.iloc[1].any()


@pytest.mark.parametrize("recipe", ["yelp", "amazon"])
def test_reviews_without_any_text_still_build(recipe, reviews, save):
    rows = [row | {"text": "", "reviewText": None} for row in reviews[recipe]]
    users = features(build_reviews(recipe, save(rows)), "user")
    assert not users["L_sum" if recipe == "yelp" else "word_cnt"].any()


def test_amazon_products_from_python_literals(reviews, save, caplog):
    products = [
        {"asin": "p0", "price": 10.0, "related": {"also_bought": ["p1", "p2", "elsewhere"]}},
        {"asin": "p1", "price": 30.0, "related": {"also_bought": ["p0"], "also_viewed": ["p2"]}},
        {"asin": "p2", "description": "A player's brass slide"},
        {"asin": "p3", "description": "Brass slide for a player", "related": {}},
        {"asin": "unreviewed", "description": "brass slide"},
    ]
    data = build_reviews("amazon", save(reviews["amazon"]), save(products, "meta.json", repr))
    found = features(data, "product")
    assert pairs(data, PRODUCT_PRODUCT) == {("p0", "p1"), ("p2", "p3")}
    assert found.loc[["p0", "p2"], "product_price"].tolist() == [10, 20]
    assert found.loc[["p0", "p2"], "product_price_missing"].tolist() == [0, 1]
    assert found.loc["p2", "tfidf_brass"] == pytest.approx(3**-0.5)
    assert "having no review: 1." in caplog.text


def test_kurtosis_counts_the_quiet_months(reviews, save):
    first = reviews["amazon"][0] | {"asin": "new"}
    added = [first | {"unixReviewTime": 86_400 * day} for day in (0, 1, 2, 29, 95, 170)]
    found = features(build_reviews("amazon", save(reviews["amazon"] + added)), "product")
    assert found.loc["new", "product_kurtosis"] == pytest.approx(kurtosis([4, 0, 0, 1, 0, 1]))


def test_a_city_keeps_its_own_reviews(reviews, save):
    categories = {0: "Bars, Pizza", 1: ["Pizza"], 2: "Gyms", 40: "Pizza"}
    businesses = [
        {"business_id": f"p{n}", "city": "Greenwood " if n < 30 else "Reno", "is_open": n % 2}
        | {"categories": categories.get(n)}
        for n in range(50)
    ]
    data = build_reviews("yelp", save(reviews["yelp"]), save(businesses, "b.json"), "greenwood")
    inside = [row for row in reviews["yelp"] if int(row["business_id"][1:]) < 30]
    assert pairs(data, USER_PRODUCT) == {(row["user_id"], row["business_id"]) for row in inside}
    assert pairs(data, PRODUCT_PRODUCT) == {("p0", "p1")}
    assert features(data, "product").loc[["p0", "p1"], "is_open"].tolist() == [0, 1]


def test_the_command_writes_the_graph_once(reviews, save, cli, tmp_path, caplog):
    source, folder = save(reviews["yelp"]), tmp_path / "graph"
    status, out, _ = cli("build-reviews", "--recipe", "yelp", source, "--to", folder)
    assert (status, "40 labelled users, of which 8 are spam" in out) == (0, True)
    assert "Left out: the product-product edges" in caplog.text
    assert read_tables(folder).digest() == build_reviews("yelp", source).digest()
    status, _, err = cli("build-reviews", "--recipe", "yelp", source, "--to", folder)
    assert (status, "new or empty folder" in err) == (2, True)


def test_the_real_amazon_reviews(real_data, monkeypatch):
    monkeypatch.undo()
    data = build_reviews("amazon", next((real_data / "amazon-reviews").glob("*.gz")))
    assert data.graph.counts == {"user": 1_429, "product": 900}
    assert data.graph.edges[USER_PRODUCT].nnz == 10_261
    assert dict(zip(data.classes, data.class_counts, strict=True)) == {"benign": 177, "spam": 30}
