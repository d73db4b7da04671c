"""Chains retrieval and stance for posts that have passed validation."""

import time
from collections.abc import Sequence
from itertools import pairwise

from claimsieve import calls, limits
from claimsieve.batching import off_loop
from claimsieve.stances import as_probabilities
from claimsieve.text import clean
from claimsieve.types import (
    Candidate,
    ClassifyOptions,
    Match,
    OperatingPoint,
    Pair,
    Post,
    Query,
    Reason,
    Score,
    Timings,
    Verdict,
)
from claimsieve_gateway.reading import Part, Reading, read
from claimsieve_gateway.verdict import decide, stance_at

# Entries judged for each passage. It does not follow max_matches, so that no limit changes a verdict.
_CANDIDATES = 5
# The relevance from which an NLI model's neutral means that the post discusses the claim.
_ON_TOPIC = 0.7


class Pipeline:
    def __init__(self, retriever: calls.RetrieverService, stance: calls.StanceService) -> None:
        self._retriever = retriever
        self._stance = stance

    async def classify(self, posts: Sequence[Post], options: ClassifyOptions) -> list[calls.ClassifyResponse]:
        marks = [time.perf_counter()]
        readings = await off_loop(lambda: [read(post) for post in posts], sum(map(limits.post_size, posts)))
        marks.append(time.perf_counter())

        queries = tuple(
            Query(part.query, post.time)
            for post, reading in zip(posts, readings, strict=True)
            for part in reading.parts
        )
        retrieved = await self._retriever.retrieve(
            calls.RetrieveRequest(
                queries,
                options.bank,
                options.tags,
                options.entry_ids,
                _CANDIDATES,
                options.retrieval_method,
                True,
            )
        )
        rankings = iter(retrieved.rankings)
        found = [_pairs(reading, [next(rankings).matches for _ in reading.parts]) for reading in readings]
        marks.append(time.perf_counter())

        pairs = tuple(dict.fromkeys(pair for candidates in found for pair, _, _ in candidates))
        # Called even with no pairs: it names the model and threshold, and shows whether the service is up.
        scored = await self._stance.score(calls.ScoreRequest(pairs, options.stance_model, screened=True))
        scores = dict(zip(pairs, scored.scores, strict=True))
        marks.append(time.perf_counter())

        threshold = options.threshold or scored.thresholds[options.operating_point or OperatingPoint.BALANCED]
        spans = (*pairwise(marks), (marks[0], marks[-1]))
        timings = Timings(*(round((end - start) * 1000, 3) for start, end in spans))
        common = (retrieved.bank, {"embedder": retrieved.model, "stance": scored.model}, threshold, timings)
        responses = []
        for post, reading, candidates in zip(posts, readings, found, strict=True):
            if reason := reading.refusal or (None if retrieved.bank.size else Reason.EMPTY_BANK):
                responses.append(
                    calls.ClassifyResponse(post.id, Verdict.NOT_ASSESSED, None, (), reason, *common)
                )
                continue
            matches = (
                _match(part, candidate, scores[pair], threshold) for pair, part, candidate in candidates
            )
            decision = decide(matches, options.max_matches or limits.DEFAULT_MATCHES)
            responses.append(
                calls.ClassifyResponse(
                    post.id, decision.verdict, decision.score, decision.matches, None, *common
                )
            )
        return responses


def _pairs(reading: Reading, candidates: Sequence[Sequence[Candidate]]) -> list[tuple[Pair, Part, Candidate]]:
    """One pair for each window and entry: that of the passage and wording which came nearest."""
    nearest: dict[tuple[str, str], tuple[Part, Candidate]] = {}
    for part, ranked in zip(reading.parts, candidates, strict=True):
        for candidate in ranked:
            key = (part.window, candidate.id)
            if key not in nearest or candidate.relevance > nearest[key][1].relevance:
                nearest[key] = (part, candidate)
    return [
        (Pair(part.window, clean(near.wording), reading.context), part, near)
        for part, near in nearest.values()
    ]


def _match(part: Part, candidate: Candidate, score: Score, threshold: float) -> Match:
    probabilities = as_probabilities(score.probabilities, on_topic=candidate.relevance >= _ON_TOPIC)
    return Match(
        id=candidate.id,
        claim=candidate.claim,
        wording=candidate.wording,
        revision=candidate.revision,
        relevance=candidate.relevance,
        stance=stance_at(probabilities, threshold),
        probabilities=probabilities,
        evidence=part.evidence,
        correction=candidate.correction,
    )
