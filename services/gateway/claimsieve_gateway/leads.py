"""The entries that a post came near: what the stance models are asked of each, and the match that results."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from claimsieve import calls
from claimsieve.stances import as_probabilities
from claimsieve.text import clean, known_page_text
from claimsieve.types import (
    Candidate,
    ClassifyOptions,
    Match,
    OperatingPoint,
    PageRole,
    Pair,
    Probabilities,
    Score,
)
from claimsieve_gateway.reading import Part, Reading
from claimsieve_gateway.scoring import Answers, Question
from claimsieve_gateway.verdict import across_wordings, stance_at, threshold_for, with_example

# The relevance from which an NLI model's neutral means that the post discusses the claim.
_ON_TOPIC = 0.7
# Every passage of a long post is another chance of a false alarm, so each must come nearer than a short
# post. 31 of the 32 claims in the validation set's longer posts do.
_EXCERPT_CUTOFF = 0.2
_HEADING_WORDS = 5
_QUESTION_MARKS = ("?", "\N{FULLWIDTH QUESTION MARK}", "\N{ARABIC QUESTION MARK}")

# For entries' wordings, which come again with every post that is near them.
_cleaned = lru_cache(maxsize=16_384)(clean)


@dataclass(frozen=True, slots=True, eq=False)
class Lead:
    part: Part
    candidate: Candidate
    questions: tuple[Question, ...]
    """With the entry's claim; then with the variant that matched and the nearest example, if any."""


def _is_statement(variant: str) -> bool:
    """Nobody can agree with a question or a short heading, which is how many fact-checks' titles are worded.

    Such a variant still finds its entry, and the post is then judged against the claim alone.
    """
    words = [word for word in variant.split() if any(map(str.isalpha, word))]
    capitalised = variant[:1].isupper() and not any(word.islower() and len(word) > 3 for word in words)
    return not variant.endswith(_QUESTION_MARKS) and not (capitalised and len(words) <= _HEADING_WORDS)


def _entry_key(candidate: Candidate) -> tuple[str, bool]:
    """A shadow entry may have the id of an active entry in the starter bank."""
    return candidate.id, candidate.shadow


def leads_of(reading: Reading, candidates: Sequence[Sequence[Candidate]]) -> list[Lead]:
    """One for each window and entry: that of the passage and wording which came nearest."""
    found = [(part, near) for part, ranked in zip(reading.parts, candidates, strict=True) for near in ranked]
    if not found:
        return []
    pages = {_entry_key(near): near.page_role for _, near in found if near.page_role}
    # An entry's fact-check beside its false page is a debunk that cites its source.
    pages |= {_entry_key(near): near.page_role for _, near in found if near.page_role is PageRole.FACT_CHECK}
    nearest: dict[tuple[Pair, tuple[str, bool]], tuple[Part, Candidate]] = {}
    for part, candidate in found:
        if part.excerpt and candidate.relevance < _EXCERPT_CUTOFF:
            continue
        if role := pages.get(_entry_key(candidate)):
            said = known_page_text(role, _cleaned(candidate.claim))
            part = replace(part, pair=replace(part.pair, link_text=said))
        key = (part.pair, _entry_key(candidate))
        if key not in nearest or candidate.relevance > nearest[key][1].relevance:
            nearest[key] = (part, candidate)
    leads = []
    for part, near in nearest.values():
        claims = [(_cleaned(near.claim), near.claim_language)]
        if near.wording != near.claim and _is_statement(near.wording):
            claims.append((_cleaned(near.wording), near.wording_language))
        if near.example:
            claims.append((near.example, near.example_language or "en"))
        questions = (
            Question(replace(part.pair, claim=text), part.pair_languages | {language})
            for text, language in claims
        )
        leads.append(Lead(part, near, tuple(questions)))
    return leads


def probabilities_of(score: Score, lead: Lead) -> Probabilities:
    return as_probabilities(score.probabilities, on_topic=lead.candidate.relevance >= _ON_TOPIC)


def match_of(lead: Lead, answers: Answers, options: ClassifyOptions) -> tuple[Match, str]:
    """The match, and the model whose view it gives. The lead's first question must have a score."""
    candidate = lead.candidate
    answered = [question for question in lead.questions if question in answers.scores]
    all_views = [probabilities_of(answers.scores[question], lead) for question in answered]
    views = all_views.copy()
    example = views.pop() if candidate.example and lead.questions[-1] in answers.scores else None
    probabilities = across_wordings(views)
    if example:
        # An operator has judged this very text.
        judged = "\n".join(filter(None, (lead.part.pair.post, lead.part.pair.shared)))
        same = candidate.example.casefold() == judged.casefold()
        probabilities = (
            example if same and example.agree > probabilities.agree else with_example(probabilities, example)
        )
    scored = answers.by_languages[answered[all_views.index(probabilities)].languages]
    threshold = model_threshold(scored, options, candidate.threshold)
    match = Match(
        id=candidate.id,
        claim=candidate.claim,
        wording=candidate.wording,
        revision=candidate.revision,
        relevance=candidate.relevance,
        stance=stance_at(probabilities, threshold),
        probabilities=probabilities,
        evidence=lead.part.evidence,
        correction=candidate.correction,
        threshold=threshold,
        example_id=candidate.example_id,
        fact_checks=candidate.fact_checks,
        severity=candidate.severity,
        tags=candidate.tags,
    )
    return match, scored.model


def model_threshold(scored: calls.ScoreResponse, options: ClassifyOptions, own: float | None = None) -> float:
    """All models' probabilities are calibrated, but each model has its own operating points."""
    point = options.operating_point
    requested = options.threshold or (scored.thresholds[point] if point else None)
    return threshold_for(own, requested, scored.thresholds[OperatingPoint.BALANCED])
