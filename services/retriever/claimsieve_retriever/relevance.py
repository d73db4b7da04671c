"""Turns the measures of a shortlist into hybrid relevance.

All the measures decide the order. But BM25 and TF-IDF depend on what else the bank holds, and always favour
something, so an entry's relevance comes from its own embeddings alone. A post about nothing in the bank is
thus irrelevant to a bank of any size, and adding an entry does not change another's relevance.
"""

from collections.abc import Mapping

import numpy as np

from claimsieve.models.recipe import Blend
from claimsieve.models.runtime import Floats

# For an embedder whose recipe has none: what training/fit_blend.py finds for `minilm`.
DEFAULT_BLEND = Blend(
    order={"dense": 8.2, "bertscore_f1": 22.3, "bertscore_recall": 3.7, "bm25": 0.9, "tfidf": 5.0},
    level={"dense": 5.2, "bertscore_recall": 4.1},
    intercept=-5.5,
    cutoff=0.03,
    dense_floor=0.25,
)


def order_score(measures: Mapping[str, Floats], blend: Blend) -> Floats:
    return _weighted(measures, blend.order)


def own_relevance(measures: Mapping[str, Floats], blend: Blend) -> Floats:
    relevance: Floats = np.exp(-np.logaddexp(0, -blend.intercept - _weighted(measures, blend.level)))
    return relevance


def _weighted(measures: Mapping[str, Floats], weights: Mapping[str, float]) -> Floats:
    total: Floats = np.sum([np.float32(weight) * measures[name] for name, weight in weights.items()], axis=0)
    return total


def squashed_bm25(scores: Floats) -> Floats:
    """Keeps the order. Three terms that no other entry has give a half."""
    return scores / (scores + np.float32(3))
