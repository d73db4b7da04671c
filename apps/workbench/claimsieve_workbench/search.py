"""Answers a question: keywords narrow the posts, embeddings order them, and the models judge them in turn."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace

from claimsieve import calls, limits
from claimsieve.bulk import Pace, classify_all, in_batches
from claimsieve.text import own_text, zipf
from claimsieve.types import ClassifyOptions, Evidence, Post, SentimentQuery, Stance
from claimsieve_workbench.pile import Pile, Progress
from claimsieve_workbench.question import TRUE_CLAIM, Question

# Up to this many posts are simply all judged, which takes about as long as a second look would.
_FEW_POSTS = 512
# Otherwise from the nearest on, until they are this far, or this many in a row were off the subject.
_LEAST_COSINE = 0.2
_PATIENCE = 384
# "The", "of" and "new" name nothing.
_COMMON_ZIPF = 5.7
# Small, so that the first hits come soon.
_POSTS_A_CALL = 16


@dataclass(frozen=True, slots=True)
class Finding:
    row: int
    post: Post
    score: float = 1.0
    """The lowest of the models' probabilities; 1 for keywords alone."""
    margin: float = 1.0
    """How far it is above what a hit needs. Below 0 it is a miss."""
    evidence: Evidence | None = None
    on_topic: bool = False
    """Whether it takes any stance to a claim."""

    @property
    def hit(self) -> bool:
        return self.margin >= 0

    def judged(self, score: float, margin: float, evidence: Evidence | None = None) -> "Finding":
        return replace(
            self,
            score=min(self.score, score),
            margin=min(self.margin, margin),
            evidence=evidence or self.evidence,
        )


def best_first(findings: Sequence[Finding]) -> list[Finding]:
    return sorted((found for found in findings if found.hit), key=lambda found: (-found.score, found.row))


async def search(
    gateway: calls.GatewayService,
    pile: Pile,
    question: Question,
    progress: Progress = lambda *_: None,
) -> AsyncGenerator[list[Finding], None]:
    """Yields the posts as they are judged, hits and misses alike."""
    groups = question.keywords or ([_names(question.about)] if question.about else [])
    progress("Reading", 0, len(pile.posts))
    rows = await asyncio.to_thread(pile.holding, groups)
    if not (question.claims or question.sentiment):
        yield [Finding(row, pile.posts[row]) for row in rows]
        return
    ordered = bool(question.claims) and len(rows) > _FEW_POSTS and not question.thorough
    if ordered:
        examples = question.entry.examples if question.entry else question.examples
        nearness = await pile.nearness(
            gateway, [*question.claims, *(post.text for post in examples)], progress
        )
        cosines = nearness.tolist()
        rows = sorted(
            (row for row in rows if cosines[row] >= _LEAST_COSINE), key=cosines.__getitem__, reverse=True
        )
    batches = in_batches(
        (Finding(row, pile.posts[row]) for row in rows),
        lambda found: limits.post_size(found.post),
        lambda batch: _judge(gateway, question, batch),
        Pace(_POSTS_A_CALL, calls_at_once=2),
    )
    done, barren = 0, set()
    async with aclosing(batches):
        async for _, findings in batches:
            done += len(findings)
            # Reposts count once, and a debunk shows as well as a hit does that the subject is still near.
            barren |= {found.post.text for found in findings}
            if any(found.on_topic for found in findings):
                barren.clear()
            progress(
                "Judging", done, min(len(rows), done + _PATIENCE - len(barren)) if ordered else len(rows)
            )
            yield findings
            if ordered and len(barren) >= _PATIENCE:
                return


def _names(target: str) -> list[str]:
    """Any of its words but the commonest, since people write "Trump" for Donald Trump."""
    words = [word for word in target.split() if any(map(str.isalnum, word))]
    return [word for word in words if zipf(word) < _COMMON_ZIPF] or [target]


async def _judge(
    gateway: calls.GatewayService, question: Question, batch: Sequence[Finding]
) -> list[Finding]:
    findings = await _by_stance(gateway, question, batch) if question.claims else list(batch)
    if not question.sentiment:
        return findings
    felt = {}
    if hits := [found for found in findings if found.hit and own_text(found.post).strip()]:
        queries = tuple(SentimentQuery(own_text(found.post), question.about) for found in hits)
        scored = await gateway.score_sentiment(calls.ScoreSentimentRequest(queries, question.sentiment_model))
        for found, result in zip(hits, scored.results, strict=True):
            others = dict(result.probabilities)
            wanted = others.pop(question.sentiment)
            felt[found.row] = found.judged(wanted, wanted - (question.threshold or max(others.values())))
    return [felt.get(found.row) or (found.judged(0, -1) if found.hit else found) for found in findings]


async def _by_stance(
    gateway: calls.GatewayService, question: Question, batch: Sequence[Finding]
) -> list[Finding]:
    options = ClassifyOptions(stance_model=question.stance_model, threshold=question.threshold)
    if entry := question.entry:
        options = replace(
            options, bank=question.bank, entry_ids=(entry.id,), min_revision=entry.revision, preview=True
        )
    else:
        # Keywords show that a post is on the subject, which is what the cut-off is there to do.
        options = replace(
            options, entries=question.entries, no_cutoff=question.thorough or bool(question.keywords)
        )
    findings = []
    for found, response in zip(
        batch, await classify_all(gateway, (found.post for found in batch), options), strict=True
    ):
        views: list[tuple[float, float, Evidence | None]] = [(0.0, -1.0, None)]
        for match in response.matches:
            score = match.probabilities.of(
                Stance.DISAGREE if not entry and match.id == TRUE_CLAIM else Stance.AGREE
            )
            views.append((score, score - match.threshold, match.evidence))
        findings.append(
            replace(found, on_topic=bool(response.matches)).judged(*max(views, key=lambda view: view[1]))
        )
    return findings
