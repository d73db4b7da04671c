"""Turns the measures of a shortlist into relevance.

BM25 and TF-IDF depend on what else the bank holds, and always favour something. They therefore enter
the blend only as the gap to the shortlist's best, which can lower an entry's relevance but never raise
it. So a post about nothing in the bank is irrelevant to a bank of any size.
"""

from collections.abc import Mapping

import numpy as np

from claimsieve.models.recipe import Blend
from claimsieve.models.runtime import Floats

# For an embedder whose recipe has no fitted blend.
DEFAULT_BLEND = Blend(
    weights={"dense": 8.0, "bertscore_recall": 6.0, "bm25_gap": 0.3}, intercept=-8.0, cutoff=0.2
)


def features(measures: Mapping[str, Floats]) -> dict[str, Floats]:
    absolute = {name: measures[name] for name in ("dense", "bertscore_precision", "bertscore_recall")}
    gaps = {f"{name}_gap": measures[name] - measures[name].max() for name in ("bm25", "tfidf")}
    return absolute | gaps


def blended(measures: Mapping[str, Floats], blend: Blend) -> Floats:
    values = features(measures)
    logits = sum(weight * values[name] for name, weight in blend.weights.items()) + np.float32(
        blend.intercept
    )
    return np.asarray(1 / (1 + np.exp(-logits)), np.float32)


def squashed_bm25(scores: Floats) -> Floats:
    """Keeps the order. Three terms that no other entry has give a half."""
    return scores / (scores + np.float32(3))
