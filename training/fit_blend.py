"""Fits an embedder's hybrid relevance, and writes it into the embedder's recipe.

Usage: python training/fit_blend.py PUBLIC_DATA_FOLDER RECIPE_FOLDER

It uses the validation subjects, CheckThat!'s training tweets and everyday tweets that no test uses.
"""

import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from assemble import committed
from mining import ranked
from public import Public, Row
from scipy.optimize import minimize
from scipy.special import logsumexp
from sklearn.linear_model import LogisticRegression

from claimsieve.models.recipe import Blend, Recipe
from claimsieve.types import Entry

ORDER = ("dense", "bertscore_f1", "bertscore_recall", "bm25", "tfidf")
LEVEL = ("dense", "bertscore_recall")
# On the validation sets, halving the cut-off catches 0.3 points more spreaders for 45% more pairs to judge.
CUTOFF = 0.04
DENSE_FLOOR = 0.21
DEPTH = 16


@dataclass(frozen=True)
class Shortlist:
    measures: dict[str, np.ndarray]
    right: np.ndarray
    weight: float


def shortlists(
    embedder: str, posts: dict[str, set[str]], bank: Sequence[Entry], weight: float
) -> list[Shortlist]:
    return [
        Shortlist(
            {name: np.array([near.scores[name] for near in found]) for name in ORDER},
            np.array([near.id in about for near in found]),
            weight,
        )
        for about, found in zip(posts.values(), ranked(list(posts), bank, DEPTH, embedder), strict=True)
    ]


def collect(public: Public, embedder: str) -> list[Shortlist]:
    texts = public.texts()
    groups: dict[tuple[str, bool], list[Row]] = defaultdict(list)
    for row in (*committed("validation-written", texts), *committed("validation-real", texts)):
        groups[row["subject"], row.get("kind") == "feed"].append(row)
    found = []
    for rows in groups.values():
        posts: dict[str, set[str]] = defaultdict(set)
        for row in (row for row in rows if not row.get("context")):
            posts[row["post"]] |= set() if row["stance"] == "unrelated" else {row["claim"]}
        found += shortlists(
            embedder, posts, [Entry(claim, claim) for claim in {row["claim"] for row in rows}], 1
        )
    posts = defaultdict(set)
    for tweet, claim in public.checkthat_matches("train"):
        posts[texts[f"checkthat-train:{tweet}"]].add(claim)
    claims = public.checkthat_claims()
    # Banks hold a fact-check's title both ways: as a variant, and in one text with the claim.
    apart = [Entry(row[""], row["vclaim"], (row["title"],)) for row in claims]
    joined = [Entry(row[""], f"{row['vclaim']} {row['title']}") for row in claims]
    found += shortlists(embedder, posts, apart, 0.5) + shortlists(embedder, posts, joined, 0.5)
    return found + shortlists(
        embedder, {tweet: set() for tweet in public.everyday()[0][-8_000:-5_000]}, apart, 0.2
    )


def columns(item: Shortlist, names: Sequence[str]) -> np.ndarray:
    return np.stack([item.measures[name] for name in names], axis=1)


def fit_order(items: Sequence[Shortlist]) -> np.ndarray:
    cases = [(columns(item, ORDER), item) for item in items if item.right.any()]

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, slope = 0.01 * weights @ weights, 0.02 * weights
        for values, item in cases:
            scores = values @ weights
            everything, right = logsumexp(scores), logsumexp(scores[item.right])
            total += item.weight * (everything - right)
            slope += (
                item.weight
                * (np.exp(scores - everything) - item.right * np.exp(np.minimum(scores - right, 0)))
                @ values
            )
        return total, slope

    return minimize(cost, np.zeros(len(ORDER)), jac=True, bounds=[(0, None)] * len(ORDER)).x


def fit(items: Sequence[Shortlist]) -> Blend:
    order = fit_order(items)
    features = []
    for item in items:
        scores = columns(item, ORDER) @ order
        first = np.tile(columns(item, LEVEL)[scores.argmax()], (len(scores), 1))
        features.append(np.column_stack([first, scores - scores.max()]))
    weights = np.concatenate([np.full(len(item.right), item.weight) for item in items])
    model = LogisticRegression(C=30, max_iter=1_000)
    model.fit(np.concatenate(features), np.concatenate([item.right for item in items]), sample_weight=weights)
    *level, falloff = model.coef_[0].round(3).tolist()
    return Blend(
        order=dict(zip(ORDER, order.round(3).tolist(), strict=True)),
        level=dict(zip(LEVEL, level, strict=True)),
        intercept=round(float(model.intercept_[0]), 3),
        falloff=falloff,
        cutoff=CUTOFF,
        dense_floor=DENSE_FLOOR,
    )


def main(data: Path, folder: Path) -> None:
    blend = fit(collect(Public(data), str(folder)))
    Recipe.from_folder(folder).manifest.model_copy(update={"blend": blend}).write(folder)
    print(repr(blend))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
