"""StanceService's logic. The default model is loaded at the start, and others on first use."""

import asyncio
import contextvars

from claimsieve import calls
from claimsieve.batching import gather
from claimsieve.errors import InvalidArgumentError
from claimsieve.models import recipe
from claimsieve.models.device import choose_target
from claimsieve.models.prepare import load
from claimsieve.models.recipe import Kind, Recipe
from claimsieve.models.runtime import describe
from claimsieve.types import Sentiment
from claimsieve_stance.cascade import Cascade
from claimsieve_stance.classifier import Classifier
from claimsieve_stance.label_check import check_labels
from claimsieve_stance.settings import StanceSettings
from claimsieve_stance.signals.signal import SignalModel


class Scorer:
    def __init__(self, settings: StanceSettings) -> None:
        self._settings = settings
        self._target = choose_target(settings)
        self._default = recipe.find(settings.stance_model, settings.home, "classifier")
        self._loaded: dict[str, Cascade] = {}
        self._loading: dict[str, asyncio.Task[None]] = {}

    async def start(self) -> None:
        await self._cascade("", "classifier")

    async def score(self, request: calls.ScoreRequest) -> calls.ScoreResponse:
        cascade = await self._cascade(request.model, "signal" if request.signal else "classifier")
        chosen = cascade.recipe
        thresholds = {str(point): value for point, value in chosen.manifest.calibration.thresholds.items()}
        scores = await cascade.score(request.pairs, screened=request.screened)
        return calls.ScoreResponse(tuple(scores), chosen.label, thresholds)

    async def list_models(self, request: calls.ListModelsRequest) -> calls.ListModelsResponse:
        recipes = self._recipes() | {name: loaded.recipe for name, loaded in self._loaded.items()}
        return calls.ListModelsResponse(
            tuple(
                describe(
                    found, self._target if name in self._loaded else None, default=name == self._default.name
                )
                for name, found in recipes.items()
            )
        )

    def _recipes(self) -> dict[str, Recipe]:
        found = recipe.readable(self._settings.home) | {self._default.name: self._default}
        return {name: item for name, item in found.items() if item.manifest.kind != "embedder"}

    async def _cascade(self, name: str, kind: Kind) -> Cascade:
        name = name or self._default.name
        if name not in self._loaded or self._loaded[name].recipe.manifest.kind != kind:
            recipes = {key: item for key, item in self._recipes().items() if item.manifest.kind == kind}
            if name not in recipes:
                choices = (
                    ", ".join(recipes) or "those that `claimsieve train` has made, of which there are none"
                )
                raise InvalidArgumentError(
                    f"must be one of {choices}", "signals" if kind == "signal" else "stance_model"
                )
            if name not in self._loading or self._loading[name].done():
                self._loading[name] = asyncio.create_task(
                    self._load(recipes[name]), context=contextvars.Context()
                )
            # A caller who gives up must not stop the load that the next one needs.
            await asyncio.shield(self._loading[name])
        return self._loaded[name]

    async def _classifier(self, name: str) -> Classifier:
        classifier = (await self._cascade(name, "classifier")).classifier
        assert isinstance(classifier, Classifier)
        return classifier

    async def _load(self, chosen: Recipe) -> None:
        if chosen.manifest.kind == "signal":
            signal = await SignalModel.load(chosen, self._settings, self._classifier)
            self._loaded[chosen.name] = Cascade(chosen, signal, None, self._settings.cache_size)
            return
        screen = chosen.screen if self._settings.screen else None
        loading = (asyncio.to_thread(load, part, self._settings) for part in (chosen, screen) if part)
        classifier, *screens = map(Classifier, await gather(*loading))
        if chosen.manifest.input == "pair" and set(chosen.manifest.labels) != set(Sentiment):
            await check_labels(classifier)
        self._loaded[chosen.name] = Cascade(
            chosen, classifier, next(iter(screens), None), self._settings.cache_size
        )
