"""Runs a team's own classifiers beside the pipeline."""

from collections.abc import Sequence

from claimsieve import calls, limits
from claimsieve.batching import gather, off_loop
from claimsieve.text import clean, own_text
from claimsieve.types import Pair, Post, Signal


async def signals_of(
    stance: calls.StanceService, posts: Sequence[Post], names: Sequence[str]
) -> list[dict[str, Signal]]:
    texts = await off_loop(
        lambda: [clean(own_text(post)) for post in posts], sum(map(limits.post_size, posts))
    )
    pairs, names = tuple(map(Pair, filter(None, dict.fromkeys(texts)))), list(dict.fromkeys(names))
    answers = await gather(*(stance.score(calls.ScoreRequest(pairs, name, signal=True)) for name in names))
    found: list[dict[str, Signal]] = [{} for _ in posts]
    for name, answer in zip(names, answers, strict=True):
        by_text = {"": Signal("", {}, (), answer.model)}
        for pair, score in zip(pairs, answer.scores, strict=True):
            odds = score.probabilities
            by_text[pair.post] = Signal(
                max(sorted(odds), key=odds.__getitem__), odds, score.narratives, answer.model
            )
        for signals, text in zip(found, texts, strict=True):
            signals[name] = by_text[text]
    return found
