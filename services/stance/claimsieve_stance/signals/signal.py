"""A signal's recipe in memory: its members, their vote, and the post's level over its narratives."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from typing import Final, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from claimsieve.batching import gather
from claimsieve.errors import FailedPreconditionError
from claimsieve.models import recipe
from claimsieve.models.embedder import Embedder
from claimsieve.models.prepare import load
from claimsieve.models.recipe import Member, Recipe
from claimsieve.models.runtime import Floats, softmax
from claimsieve.settings import Settings
from claimsieve.types import Level, Narrative, Pair, Score
from claimsieve_stance.classifier import Classifier
from claimsieve_stance.signals.methods import (
    DEFINITIONS,
    NEAREST,
    Definitions,
    Linear,
    Method,
    Nearest,
    Network,
)
from claimsieve_stance.signals.tfidf import Tfidf

VOTE: Final = "vote"
MEAN: Final = "mean"

_DIGITS = 6


def combine(views: Sequence[Floats], how: str) -> Floats:
    """In a vote the majority wins. The mean probability counts as one more vote, which only breaks ties."""
    mean: Floats = np.mean(views, axis=0)
    if len(views) == 1 or how == MEAN:
        return mean
    choices = np.eye(views[0].shape[-1], dtype=np.float32)[np.argmax(views, axis=-1)]
    shares: Floats = (choices.sum(axis=0) + mean) / (len(views) + 1)
    return shares


def overall(labels: NDArray[np.int64]) -> NDArray[np.int64]:
    """From each post's label for each head. The levels are in order, and a plain classifier has one head."""
    highest: NDArray[np.int64] = labels.min(axis=-1)
    return highest


class SignalModel:
    def __init__(self, chosen: Recipe, methods: Sequence[Method]) -> None:
        self.recipe = chosen
        self.methods = methods

    @classmethod
    async def load(
        cls, chosen: Recipe, settings: Settings, classifier_of: Callable[[str], Awaitable[Classifier]]
    ) -> Self:
        """`classifier_of` gives an installed stance model, so that one which is loaded already is shared."""
        weights = await asyncio.to_thread(load_file, chosen.folder / recipe.ADAPTER)
        definitions = list(chosen.manifest.narratives.values())

        async def method(member: Member) -> Method:
            own = {
                key.partition(".")[2]: values
                for key, values in weights.items()
                if key.startswith(f"{member.method}.")
            }
            if member.method == DEFINITIONS:
                return Definitions(await classifier_of(member.model), definitions)
            if member.method == NEAREST:
                base = recipe.find(member.model, settings.home, "embedder")
                if base.weights_digest != member.weights_digest:
                    raise FailedPreconditionError(
                        f"{member.model} has changed since {chosen.name!r} was trained; train it again"
                    )
                embedder = Embedder(await asyncio.to_thread(load, base, settings))
                return Nearest(embedder, own["vectors"].astype(np.float32), own["votes"])
            if inner := chosen.networks.get(member.method):
                classifier = Classifier(await asyncio.to_thread(load, inner, settings))
                return Network(classifier, definitions if member.method == recipe.PAIRS else ())
            unit = member.method.partition("-")[0]
            terms = json.loads((chosen.folder / recipe.VOCABULARIES).read_bytes())[unit]
            return Linear(Tfidf(unit, terms, own["idf"]), own["weights"], own["bias"])

        return cls(chosen, await gather(*map(method, chosen.manifest.members)))

    async def views(self, texts: Sequence[str]) -> list[Floats]:
        """Each member's probabilities."""
        manifest = self.recipe.manifest
        openings = [text[: manifest.max_chars] for text in texts]
        logits = await gather(*(method.logits(openings) for method in self.methods))
        return [
            softmax(member.calibration.apply(own))
            for member, own in zip(manifest.members, logits, strict=True)
        ]

    async def score(self, pairs: Sequence[Pair]) -> list[Score]:
        members = await self.views([pair.post for pair in pairs])
        views = combine(members, self.recipe.manifest.combine).astype(np.float64).round(_DIGITS)
        return [
            self._score(view, len(pair.post) > self.recipe.manifest.max_chars)
            for view, pair in zip(views, pairs, strict=True)
        ]

    def _score(self, view: NDArray[np.float64], shortened: bool) -> Score:
        manifest, labels = self.recipe.manifest, view.argmax(axis=-1)
        odds = [dict(zip(manifest.labels, row, strict=True)) for row in view.tolist()]
        level = int(overall(labels))
        # The narrative that is surest of that level; for `neither`, the one that is least sure.
        sureness = -view[:, level] if manifest.labels[level] == Level.NEITHER else view[:, level]
        narratives = (
            Narrative(name, manifest.labels[label], own)
            for name, label, own in zip(manifest.narratives, labels, odds, strict=False)
            if manifest.labels[label] != Level.NEITHER
        )
        return Score(
            odds[int(np.where(labels == level, sureness, -np.inf).argmax())], shortened, tuple(narratives)
        )
