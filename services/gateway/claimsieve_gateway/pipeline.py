"""Chains retrieval and stance for posts that have passed validation."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

from claimsieve import calls, limits
from claimsieve.batching import gather, off_loop
from claimsieve.text import UNSUPPORTED_MESSAGE
from claimsieve.types import (
    Audience,
    BankVersion,
    Caveat,
    ClassifyOptions,
    Pair,
    Post,
    Query,
    Reason,
    Timings,
    Verdict,
)
from claimsieve_gateway.leads import Lead, leads_of, match_of, model_threshold, probabilities_of
from claimsieve_gateway.merging import Merger
from claimsieve_gateway.reading import Reading, read
from claimsieve_gateway.scoring import ENGLISH, Answers, Question, RecentModels, ask
from claimsieve_gateway.signals import signals_of
from claimsieve_gateway.verdict import decide

# Entries judged for each passage. It does not follow max_matches, so that no limit changes a verdict.
CANDIDATES = 5
# The probability of `unrelated` from which a passage's neighbours are not worth reading.
_STRAY = 0.9
_MERGED_PARTS = 8


@dataclass(frozen=True, slots=True)
class Outcome:
    response: calls.ClassifyResponse
    worth_waiting: bool
    """Whether it needs a model that is loading. Ordinary English traffic never waits for the embedder."""


@dataclass(frozen=True, slots=True)
class _Searched:
    """One post after retrieval."""

    id: str
    author: str
    reading: Reading
    leads: Sequence[Lead]
    embedder: str
    caveat: Caveat | None
    bank: BankVersion


class _MergeKey(NamedTuple):
    options: ClassifyOptions
    english: bool
    """English posts are kept apart, so that they never wait for the multilingual embedder to load."""


class Pipeline:
    def __init__(self, retriever: calls.RetrieverService, stance: calls.StanceService) -> None:
        self._retriever = retriever
        self._stance = stance
        self._models = RecentModels(stance)
        self._merger = Merger(self._search_together)

    async def classify(self, posts: Sequence[Post], options: ClassifyOptions) -> list[Outcome]:
        if not options.signals:
            return await self._judge(posts, options)
        both: list[Any] = [self._judge(posts, options), signals_of(self._stance, posts, options.signals)]
        return [
            replace(outcome, response=replace(outcome.response, signals=signals))
            for outcome, signals in zip(*await gather(*both), strict=True)
        ]

    async def _judge(self, posts: Sequence[Post], options: ClassifyOptions) -> list[Outcome]:
        marks = [time.perf_counter()]
        readings = await off_loop(lambda: [read(post) for post in posts], sum(map(limits.post_size, posts)))
        marks.append(time.perf_counter())

        read_posts = list(zip(posts, readings, strict=True))
        if _may_merge(readings, options):
            english = all(part.query_languages == ("en",) for part in readings[0].parts)
            searched = [await self._merger.submit(read_posts[0], _MergeKey(options, english))]
        else:
            searched = await self._search(read_posts, options)
        marks.append(time.perf_counter())

        searched = await self._without_strays(searched, options.stance_model)
        questions = [question for post in searched for lead in post.leads for question in lead.questions]
        languages = {reading.languages for reading in readings} or {ENGLISH}
        answers = await self._models.ask(questions, options.stance_model, languages)
        marks.append(time.perf_counter())

        spans = (*pairwise(marks), (marks[0], marks[-1]))
        timings = Timings(*(round((end - start) * 1000, 3) for start, end in spans))
        return [_outcome(post, answers, options, timings) for post in searched]

    async def _search_together(
        self, posts: Sequence[tuple[Post, Reading]], key: _MergeKey
    ) -> list[_Searched]:
        return await self._search(posts, key.options)

    async def _search(
        self, posts: Sequence[tuple[Post, Reading]], options: ClassifyOptions
    ) -> list[_Searched]:
        queries = tuple(
            Query(
                part.query,
                post.time,
                reading.opening,
                part.page,
                part.query_languages[0],
                part.query_languages[1:],
            )
            for post, reading in posts
            for part in reading.parts
        )
        retrieved = await self._retriever.retrieve(
            calls.RetrieveRequest(
                queries,
                options.bank,
                options.tags,
                options.entry_ids,
                CANDIDATES,
                options.retrieval_method,
                True,
                Audience.PREVIEW if options.preview else Audience.TRAFFIC,
                options.min_revision,
                options.entries,
                options.no_cutoff,
            )
        )
        caveats = {caveat.position: caveat for caveat in retrieved.caveats}
        searched, start = [], 0
        for post, reading in posts:
            own = range(start, start + len(reading.parts))
            leads = leads_of(reading, [retrieved.rankings[position].matches for position in own])
            embedder = retrieved.query_models[start] if own and retrieved.query_models else retrieved.model
            caveat = next((caveats[position] for position in own if position in caveats), None)
            searched.append(_Searched(post.id, post.author, reading, leads, embedder, caveat, retrieved.bank))
            start = own.stop
        return searched

    async def _without_strays(self, searched: list[_Searched], model: str) -> list[_Searched]:
        """Judges a long post's passages alone first. Most are about nothing, and windows cost far more."""
        alone = {
            lead: _alone(lead)
            for post in searched
            for lead in post.leads
            if lead.part.excerpt and not lead.candidate.page_role
        }
        if not alone:
            return searched
        scores = (await ask(self._stance, alone.values(), model, screened=True)).scores
        strays = {
            lead
            for lead, question in alone.items()
            if question in scores and probabilities_of(scores[question], lead).unrelated >= _STRAY
        }
        return [replace(post, leads=[lead for lead in post.leads if lead not in strays]) for post in searched]


def _may_merge(readings: Sequence[Reading], options: ClassifyOptions) -> bool:
    """Whether a call's search may be joined with other calls'.

    An article would hold the others up, and the wait for a revision depends on the caller's own deadline.
    Stance is never joined here: most posts need none and must not wait for it, and its models batch anyway.
    """
    return len(readings) == 1 and len(readings[0].parts) <= _MERGED_PARTS and not options.min_revision


def _alone(lead: Lead) -> Question:
    pair, languages = lead.questions[-1]
    return Question(Pair(lead.part.query, pair.claim, pair.context, language=pair.language), languages)


def _outcome(post: _Searched, answers: Answers, options: ClassifyOptions, timings: Timings) -> Outcome:
    reading, bank, limit = post.reading, post.bank, options.max_matches or limits.DEFAULT_MATCHES
    judged = [lead for lead in post.leads if lead.questions[0] in answers.scores]
    active = [match_of(lead, answers, options) for lead in judged if not lead.candidate.shadow]
    in_shadow = [match_of(lead, answers, options)[0] for lead in judged if lead.candidate.shadow]
    decision = decide((match for match, _ in active), limit)

    asked = [languages for lead in post.leads if not lead.candidate.shadow for _, languages in lead.questions]
    unjudged = next(
        filter(None, (answers.by_languages[key].caveat for key in (reading.languages, *asked))), None
    )
    caveat = unjudged or post.caveat
    reason = None if active or asked else reading.refusal or (None if bank.size else Reason.EMPTY_BANK)
    message = UNSUPPORTED_MESSAGE if reason is Reason.UNSUPPORTED_LANGUAGE else ""
    if caveat and not reason:
        # A match stands without the entries that could not be compared, but `no_match` would not be true.
        reason, message = caveat.reason if decision.verdict is Verdict.NO_MATCH else None, caveat.message

    own = answers.by_languages[reading.languages]
    decided = decision.score, decision.threshold
    deciding = (model for match, model in active if (match.probabilities.agree, match.threshold) == decided)
    response = calls.ClassifyResponse(
        id=post.id,
        author=post.author,
        verdict=Verdict.NOT_ASSESSED if reason else decision.verdict,
        score=None if reason else decision.score,
        matches=decision.matches,
        reason=reason,
        bank=bank,
        models={"embedder": post.embedder, "stance": next(deciding, own.model)},
        threshold=decision.threshold or model_threshold(own, options),
        timings=timings,
        shadow_matches=decide(in_shadow, limit).matches if in_shadow else (),
        language=reading.language,
        message=message,
    )
    loading = caveat is not None and caveat.reason is Reason.MODEL_LOADING
    foreign = unjudged is not None or reading.languages != ENGLISH
    return Outcome(response, loading and (foreign or bool(options.entries or options.entry_ids)))
