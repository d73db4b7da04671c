"""Fits an embedder's hybrid relevance, and writes it into the embedder's recipe.

Usage: python training/fit_blend.py PUBLIC_DATA_FOLDER ASSEMBLED_FOLDER RECIPE_FOLDER

It uses the validation posts and everyday tweets that no test uses, and prints what each cut-off would keep.
"""

import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from assemble import committed, read_rows
from mining import ranked
from public import Public, Row
from real_posts import stable_hash
from scipy.optimize import minimize
from scipy.special import logsumexp
from sklearn.linear_model import LogisticRegression

from claimsieve.models.recipe import Blend, Recipe
from claimsieve.types import Entry

ORDER = ("dense", "bertscore_f1", "bertscore_recall", "bm25", "tfidf")
LEVEL = ("dense", "bertscore_recall")
# Most of a shortlist is wrong by construction, so the fitted odds understate how relevant a near entry is.
ODDS_FACTOR = 4
# On the English validation posts these keep 95% of the claims. Half the cut-off keeps 97%, for a third more
# pairs from posts that are about nothing.
CUTOFF = 0.04
DENSE_FLOOR = 0.25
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
        if found
    ]


def _id(claim: str) -> str:
    return f"{stable_hash(claim):x}"


def _by_post(rows: Iterable[Row]) -> dict[str, set[str]]:
    """Each post with the claims that it is about. The retriever finds a reply's claim through its context."""
    posts: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        if not row.get("context") and len(row["post"]) < 600:
            posts[row["post"]] |= set() if row.get("stance") == "unrelated" else {_id(row["claim"])}
    return posts


def _bank(rows: Iterable[Row]) -> list[Entry]:
    return [Entry(_id(claim), claim) for claim in sorted({row["claim"] for row in rows}) if len(claim) < 600]


def english(public: Public, assembled: Path, embedder: str) -> list[Shortlist]:
    texts = public.texts()
    groups: dict[str, list[Row]] = defaultdict(list)
    for row in (*committed("validation-written", texts), *read_rows(assembled / "real-validation.jsonl")):
        groups[row["subject"]].append(row)
    found = [
        item for rows in groups.values() for item in shortlists(embedder, _by_post(rows), _bank(rows), 1)
    ]
    posts = defaultdict(set)
    for tweet, claim in public.checkthat_matches("train"):
        posts[texts[f"checkthat-train:{tweet}"]].add(claim)
    claims = [Entry(row[""], row["vclaim"], (row["title"],)) for row in public.checkthat_claims()]
    everyday = {tweet: set() for tweet in public.everyday()[0][-7_000:-5_000]}
    return found + shortlists(embedder, posts, claims, 1) + shortlists(embedder, everyday, claims, 0.2)


def multilingual(public: Public, assembled: Path, embedder: str) -> list[Shortlist]:
    pairs = read_rows(assembled / "multi-validation.jsonl")
    checked = read_rows(assembled / "languages-checked-validation.jsonl")
    bank = _bank([*pairs, *checked])
    # A claim's translations would compete with it, so the written posts meet the English wordings alone.
    translations = {row["translation"] for row in pairs if "kind" in row}
    pairs = [row for row in pairs if row["claim"] not in translations]
    bank = [entry for entry in bank if entry.claim not in translations]
    everyday = {row["post"]: set() for row in read_rows(assembled / "languages-everyday-validation.jsonl")}
    return shortlists(embedder, _by_post([*pairs, *checked]) | everyday, bank, 1)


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


def fit_level(items: Sequence[Shortlist]) -> LogisticRegression:
    weights = np.concatenate([np.full(len(item.right), item.weight) for item in items])
    features = np.concatenate([columns(item, LEVEL) for item in items])
    right = np.concatenate([item.right for item in items])
    model = LogisticRegression(C=30, max_iter=1_000).fit(features, right, sample_weight=weights)
    model.intercept_ += np.log(ODDS_FACTOR)
    return model


def show_cutoffs(items: Sequence[Shortlist], level: LogisticRegression) -> None:
    relevances = [level.predict_proba(columns(item, LEVEL))[:, 1] for item in items]
    for cutoff, floor in product((0.02, 0.04, 0.08, 0.16), (0.2, 0.25, 0.3)):
        passed = [
            (relevance >= cutoff) & (item.measures["dense"].max() >= floor)
            for item, relevance in zip(items, relevances, strict=True)
        ]
        kept = np.concatenate([over[item.right] for item, over in zip(items, passed, strict=True)]).mean()
        on_topic, other = (
            np.mean(
                [
                    min(over.sum(), 5)
                    for item, over in zip(items, passed, strict=True)
                    if item.right.any() == about
                ]
            )
            for about in (True, False)
        )
        print(
            f"cut-off {cutoff}, floor {floor}: keeps {kept:.1%}; {on_topic:.2f} and {other:.2f} pairs a post"
        )


def main(data: Path, assembled: Path, folder: Path) -> None:
    manifest = Recipe.from_folder(folder).manifest
    collect = english if manifest.languages == ("en",) else multilingual
    items = collect(Public(data), assembled, str(folder))
    level = fit_level(items)
    show_cutoffs(items, level)
    blend = Blend(
        order=dict(zip(ORDER, fit_order(items).round(3).tolist(), strict=True)),
        level=dict(zip(LEVEL, level.coef_[0].round(3).tolist(), strict=True)),
        intercept=round(float(level.intercept_[0]), 3),
        cutoff=CUTOFF,
        dense_floor=DENSE_FLOOR,
    )
    manifest.model_copy(update={"blend": blend}).write(folder)
    print(repr(blend))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
