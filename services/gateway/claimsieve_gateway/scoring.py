"""Sends pairs to the stance service grouped by their languages, which choose the model."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from claimsieve import calls
from claimsieve.batching import gather
from claimsieve.errors import ClaimsieveError, FailedPreconditionError
from claimsieve.text import language_of, post_languages, readable_languages
from claimsieve.types import Caveat, Pair, Reason, Score
from claimsieve_gateway.waiting import StillLoadingError

Languages = frozenset[str]

ENGLISH: Languages = frozenset({"en"})
# How long after a change of model a post with no match may still name the old one.
_REMEMBERED_SECONDS = 1.0


class Question(NamedTuple):
    pair: Pair
    languages: Languages
    """All that are in the pair. With none, the model judges it whatever it is written in."""


@dataclass(frozen=True, slots=True)
class Answers:
    scores: Mapping[Question, Score]
    """Lacks the questions whose languages have a caveat."""
    by_languages: Mapping[Languages, calls.ScoreResponse]


async def ask(
    stance: calls.StanceService,
    questions: Iterable[Question],
    model: str = "",
    *,
    screened: bool = False,
    also: Iterable[Languages] = (),
) -> Answers:
    """`also` are languages whose model and thresholds are wanted even if no pair has them."""
    groups: dict[Languages, list[Question]] = {languages: [] for languages in also}
    for question in dict.fromkeys(questions):
        groups.setdefault(question.languages, []).append(question)
    requests = (
        calls.ScoreRequest(
            tuple(pair for pair, _ in group), model, screened, languages=tuple(sorted(languages))
        )
        for languages, group in groups.items()
    )
    responses = dict(zip(groups, await gather(*map(stance.score, requests)), strict=True))
    scores = {
        question: score
        for languages, response in responses.items()
        if not response.caveat
        for question, score in zip(groups[languages], response.scores, strict=True)
    }
    return Answers(scores, responses)


class RecentModels:
    """Remembers which model judges each set of languages, and its thresholds.

    A response names them even if its post had no pair to judge, which would otherwise take a call.
    """

    def __init__(self, stance: calls.StanceService) -> None:
        self._stance = stance
        self._known: dict[tuple[str, Languages], calls.ScoreResponse] = {}
        self._expires = 0.0

    async def ask(self, questions: Sequence[Question], model: str, also: Iterable[Languages]) -> Answers:
        """As the function `ask`, with the screen."""
        if (now := time.monotonic()) >= self._expires:
            self._known, self._expires = {}, now + _REMEMBERED_SECONDS
        known = {key: self._known.get((model, key)) for key in also}
        responses = {key: response for key, response in known.items() if response}
        if not questions and len(responses) == len(known):
            return Answers({}, responses)
        answers = await ask(
            self._stance, questions, model, screened=True, also=known.keys() - responses.keys()
        )
        for key, response in answers.by_languages.items():
            # A caveat about loading is only for the posts that have pairs.
            if not response.caveat:
                self._known[model, key] = replace(response, scores=())
        return Answers(answers.scores, {**responses, **answers.by_languages})


def in_language(pair: Pair, language: str) -> Pair:
    """The stance service takes a pair with no language to be English."""
    named = "" if language == "en" else language
    return pair if pair.language == named else replace(pair, language=named)


def question_of(cleaned: Pair, hint: str) -> Question:
    """For a pair that has not been through `read`. Its languages include any that are unsupported."""
    said = cleaned.post or cleaned.shared or cleaned.link_text
    main = language_of(said, hint or (language_of(cleaned.context) if cleaned.context else ""))
    languages = post_languages(cleaned, main)
    if not readable_languages(said, main):
        languages |= {main}
    return Question(in_language(cleaned, main), frozenset({*languages, language_of(cleaned.claim, main)}))


async def ask_regardless(
    stance: calls.StanceService, questions: list[Question], model: str
) -> tuple[list[tuple[Score, str]], tuple[Caveat, ...]]:
    """Each question's score and model. One that no model can read gets a guess, and a caveat."""
    answers = await ask(stance, questions, model)
    caveats = []
    for position, (_, languages) in enumerate(questions):
        if caveat := answers.by_languages[languages].caveat:
            if caveat.reason is Reason.MODEL_LOADING:
                raise error_for_call(caveat)
            caveats.append(replace(caveat, position=position))
    unread = {item.position: Question(questions[item.position].pair, frozenset()) for item in caveats}
    guesses = await ask(stance, unread.values(), model)
    for response in guesses.by_languages.values():
        if response.caveat:
            raise error_for_call(response.caveat)
    scores, responses = {**answers.scores, **guesses.scores}, {**answers.by_languages, **guesses.by_languages}
    asked = (unread.get(position, question) for position, question in enumerate(questions))
    return [(scores[question], responses[question.languages].model) for question in asked], tuple(caveats)


def error_for_call(caveat: Caveat) -> ClaimsieveError:
    kind = StillLoadingError if caveat.reason is Reason.MODEL_LOADING else FailedPreconditionError
    return kind(caveat.message)
