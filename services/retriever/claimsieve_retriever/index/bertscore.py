"""BERTScore (Zhang et al. 2020) of a post against claims, with the post as the candidate."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from claimsieve.models.runtime import Floats


def bertscore(post: Floats, claims: Sequence[NDArray[Any]]) -> tuple[Floats, Floats, Floats]:
    """Precision, recall and F1 for each claim, from token vectors. The post's must be of unit length.

    As in the reference, the special tokens at both ends can be matched but are not themselves scored.
    """
    lengths = np.array([len(claim) for claim in claims])
    starts = np.cumsum(lengths) - lengths
    tokens = np.concatenate(claims, dtype=np.float32)
    similarity = tokens @ post.T
    similarity /= np.sqrt(np.einsum("ij,ij->i", tokens, tokens))[:, None]
    precision = np.maximum.reduceat(similarity, starts)[:, 1:-1].sum(axis=1) / max(len(post) - 2, 1)
    best = similarity.max(axis=1)
    best[starts] = best[starts + lengths - 1] = 0
    recall = np.add.reduceat(best, starts) / np.maximum(lengths - 2, 1).astype(np.float32)
    # Cosines can be negative, and then have no harmonic mean.
    positive = precision.clip(min=0), recall.clip(min=0)
    return precision, recall, 2 * np.multiply(*positive) / np.maximum(np.add(*positive), 1e-9)
