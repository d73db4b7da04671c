"""Turns the measures of a shortlist into hybrid relevance.

All the measures decide the order. But BM25 and TF-IDF depend on what else the bank holds, and always favour
something, so the first entry's relevance comes from the embeddings alone. The others fall from there by how
far they are behind. A post about nothing in the bank is thus irrelevant to a bank of any size.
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
    falloff=1.1,
    cutoff=0.03,
    dense_floor=0.25,
)


def blended(measures: Mapping[str, Floats], blend: Blend) -> Floats:
    order = np.array(list(blend.order.values())) @ [measures[name] for name in blend.order]
    first = order.argmax()
    level = blend.intercept + sum(weight * measures[name][first] for name, weight in blend.level.items())
    relevance: Floats = np.exp(-np.logaddexp(0, blend.falloff * (order[first] - order) - level)).astype(
        np.float32
    )
    return relevance


def squashed_bm25(scores: Floats) -> Floats:
    """Keeps the order. Three terms that no other entry has give a half."""
    return scores / (scores + np.float32(3))
