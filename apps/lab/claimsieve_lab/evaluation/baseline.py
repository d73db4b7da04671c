"""The best set-up of Hossain et al. (2020): a BERTScore gate, then a Sentence-BERT pair classifier.

Theirs was trained on NLI sets. Here the gate and the classifier are fitted on given pairs, over a frozen
embedder.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve

from claimsieve import calls
from claimsieve.errors import InvalidArgumentError
from claimsieve.models.embedder import Embedder
from claimsieve.models.runtime import Floats
from claimsieve.models.vectors import unit_rows
from claimsieve.text import cleaned_pair
from claimsieve.types import Pair, Score, Stance
from claimsieve_lab.labelled import LabelledPair
from claimsieve_retriever.index.bertscore import bertscore

NAME = "bertscore-sbert"

_PAIRS_AT_ONCE = 256


class Baseline:
    """Fills StanceService, so that it is scored by the code that scores our own models."""

    def __init__(self, embedder: Embedder, gate: float, classifier: Any) -> None:
        self._embedder = embedder
        self._gate = gate
        self._classifier = classifier

    @classmethod
    async def from_pairs(cls, embedder: Embedder, labelled: Sequence[LabelledPair]) -> Self:
        agrees, disagrees = (
            np.array([item.stance is side for item in labelled]) for side in (Stance.AGREE, Stance.DISAGREE)
        )
        if not (agrees.any() and disagrees.any()):
            raise InvalidArgumentError("needs pairs that agree and pairs that disagree", "--fit")
        likeness, features = await _measure(embedder, [cleaned_pair(item.pair) for item in labelled])
        sided = agrees | disagrees
        precision, recall, gates = precision_recall_curve(sided, likeness)
        gate = gates[(precision * recall / np.maximum(precision + recall, 1e-9))[:-1].argmax()]
        classifier = LogisticRegression(C=10, class_weight="balanced", max_iter=1_000)
        return cls(embedder, float(gate), classifier.fit(features[sided], agrees[sided]))

    async def score(self, request: calls.ScoreRequest) -> calls.ScoreResponse:
        likeness, features = await _measure(self._embedder, request.pairs)
        scores = (
            Score(
                {"agree": agree, "disagree": disagree}
                if passed
                else {"agree": 0, "disagree": 0, "unrelated": 1}
            )
            for passed, (disagree, agree) in zip(
                likeness >= self._gate, self._classifier.predict_proba(features).tolist(), strict=True
            )
        )
        return calls.ScoreResponse(
            tuple(scores), f"{NAME} on {self._embedder.model.recipe.label} (gate {self._gate:.3f})", {}
        )

    async def list_models(self, request: calls.ListModelsRequest) -> calls.ListModelsResponse:
        return calls.ListModelsResponse(())


async def _measure(embedder: Embedder, pairs: Sequence[Pair]) -> tuple[Floats, Floats]:
    """BERTScore F1, and Sentence-BERT's (u, v, |u - v|)."""
    likeness, features = [], []
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        part = pairs[start : start + _PAIRS_AT_ONCE]
        texts = list(dict.fromkeys(text for pair in part for text in (pair.post, pair.claim)))
        embedded = dict(zip(texts, await embedder.embed(texts), strict=True))
        for post, claim in ((embedded[pair.post], embedded[pair.claim]) for pair in part):
            likeness.append(bertscore(unit_rows(post.tokens), [unit_rows(claim.tokens)])[2][0])
            features.append(np.concatenate([post.vector, claim.vector, np.abs(post.vector - claim.vector)]))
    return np.array(likeness), np.array(features)
