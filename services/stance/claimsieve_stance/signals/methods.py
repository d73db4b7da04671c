"""The ways of telling a post's labels. Each takes cleaned texts, and gives logits by text, head and label."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from claimsieve.batching import off_loop
from claimsieve.models.embedder import Embedder
from claimsieve.models.runtime import Floats
from claimsieve.stances import as_probabilities
from claimsieve.text import clean
from claimsieve.types import Pair
from claimsieve_stance.classifier import Classifier
from claimsieve_stance.signals.tfidf import Tfidf

DEFINITIONS, NEAREST = "nli", "nearest"

_NEIGHBOURS = 15
# A neighbour's weight falls to a third for each tenth of cosine.
_SHARPNESS = 11
_FLOOR = 1e-6
_TEXTS_AT_ONCE = 512


class Method(Protocol):
    async def logits(self, texts: Sequence[str]) -> Floats: ...


@dataclass(frozen=True, slots=True)
class Definitions:
    """To agree with a definition is to promote its narrative, and any other stance discusses it."""

    classifier: Classifier
    definitions: Sequence[str]

    async def logits(self, texts: Sequence[str]) -> Floats:
        scores = await self.classifier.score(paired(texts, self.definitions))
        views = (as_probabilities(score.probabilities) for score in scores)
        levels = [(view.agree, view.disagree + view.discuss, view.unrelated) for view in views]
        return _logs(np.array(levels, np.float32).reshape(len(texts), len(self.definitions), -1))


@dataclass(frozen=True, slots=True)
class Nearest:
    embedder: Embedder
    vectors: Floats
    votes: Floats
    """Each example's weight for each head and label."""

    async def logits(self, texts: Sequence[str]) -> Floats:
        queries = await sentence_vectors(self.embedder, texts)
        return await off_loop(lambda: self.of_vectors(queries), len(texts) * len(self.vectors) // 4)

    def of_vectors(self, queries: Floats) -> Floats:
        tallies = []
        for query in queries:
            cosines = self.vectors @ query
            near = np.argpartition(-cosines, min(_NEIGHBOURS, len(cosines)) - 1)[:_NEIGHBOURS]
            tallies.append(
                np.tensordot(np.exp(_SHARPNESS * (cosines[near] - cosines.max())), self.votes[near], 1)
            )
        return _logs(np.array(tallies, np.float32) + np.float32(0.05))


@dataclass(frozen=True, slots=True)
class Linear:
    features: Tfidf
    weights: Floats
    """By term, then by head and label together."""
    bias: Floats
    """By head and label."""

    async def logits(self, texts: Sequence[str]) -> Floats:
        return await off_loop(lambda: self.of_features(self.features(texts)), sum(map(len, texts)))

    def of_features(self, rows: Floats) -> Floats:
        return (rows @ self.weights).reshape(-1, *self.bias.shape) + self.bias


@dataclass(frozen=True, slots=True)
class Network:
    """One with a head for each narrative, or one that reads the post beside each definition in turn."""

    classifier: Classifier
    definitions: Sequence[str] = ()

    async def logits(self, texts: Sequence[str]) -> Floats:
        scores = await self.classifier.score(paired(texts, self.definitions))
        odds = np.array([list(score.probabilities.values()) for score in scores], np.float32)
        heads = len(self.definitions) or self.classifier.model.recipe.manifest.heads
        return _logs(odds.reshape(len(texts), heads, -1))


def paired(texts: Sequence[str], definitions: Iterable[str]) -> list[Pair]:
    """With no definitions, each text is alone."""
    claims = list(map(clean, definitions)) or [""]
    return [Pair(text, claim) for text in texts for claim in claims]


async def sentence_vectors(embedder: Embedder, texts: Sequence[str]) -> Floats:
    parts = (texts[start : start + _TEXTS_AT_ONCE] for start in range(0, len(texts), _TEXTS_AT_ONCE))
    return np.array(
        [embedding.vector for part in parts for embedding in await embedder.embed(part)], np.float32
    )


def _logs(odds: Floats) -> Floats:
    return np.log(np.maximum(odds, np.float32(_FLOOR)))
