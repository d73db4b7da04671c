"""A classifier behind its screen: a small model that settles the pairs which are plainly unrelated.

Most of what the retriever finds is. The screen never takes a side, so it cannot accuse anyone.
"""

from collections.abc import Sequence

from claimsieve.cache import AnswerCache
from claimsieve.models.recipe import Recipe
from claimsieve.types import Pair, Score, Stance
from claimsieve_stance.classifier import Classifier
from claimsieve_stance.signals.signal import SignalModel


class Cascade:
    def __init__(
        self, chosen: Recipe, classifier: Classifier | SignalModel, screen: Classifier | None, cache_size: int
    ) -> None:
        self.recipe = chosen
        self.classifier = classifier
        self._screen = screen
        self._cache: AnswerCache[Score] = AnswerCache(cache_size)

    async def score(self, pairs: Sequence[Pair], *, screened: bool) -> Sequence[Score]:
        if not pairs:
            return ()
        return await self._cache.answer(
            pairs, screened, self._screened if screened else self.classifier.score
        )

    async def _screened(self, pairs: Sequence[Pair]) -> Sequence[Score]:
        if self._screen is None:
            return await self.classifier.score(pairs)
        sure = self._screen.model.recipe.manifest.calibration.settles_from
        scores = await self._screen.score(pairs)
        doubtful = [
            at
            for at, score in enumerate(scores)
            if score.shortened or score.probabilities[Stance.UNRELATED] < sure
        ]
        for at, score in zip(
            doubtful, await self.classifier.score([pairs[at] for at in doubtful]), strict=True
        ):
            scores[at] = score
        return scores
