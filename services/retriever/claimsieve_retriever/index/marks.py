"""The posts that operators have marked for entries.

Their embeddings are held here alone and never written to disk, so a purge leaves none behind on any
replica, even one that was down at the time.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from claimsieve.batching import off_loop
from claimsieve.models.gate import Gate, GateText
from claimsieve.models.runtime import Floats
from claimsieve.text import SUPPORTED_LANGUAGES, Fingerprint, clean, language_of, split_passages
from claimsieve.types import Entry, Example
from claimsieve_retriever.claim_vectors import ClaimVectors
from claimsieve_retriever.index.gate_index import GateIndex
from claimsieve_retriever.index.snapshot import claim_language

# The cosine from which a post is judged against an example as well as against the claim.
NEAR_EXAMPLE = 0.55
# The gate's cosine is only an estimate of the embedder's.
_NEAR_BY_GATE = 0.3
_PASSAGES_READ = 8


@dataclass(frozen=True, slots=True)
class Likeness:
    entry_id: str
    example_id: str
    passage: str
    language: str
    cosine: float


@dataclass(frozen=True, slots=True)
class _OfEntry:
    claim: str
    examples: tuple[Example, ...]
    passages: Mapping[Example, tuple[str, str, Floats]]
    """Of each example that the embedder reads, the passage nearest the claim, its language and its vector."""
    right: Sequence[Fingerprint]
    """The claim, its variants and the examples."""
    wrong: Sequence[Fingerprint]


@dataclass(frozen=True)
class Marks:
    by_entry: Mapping[str, _OfEntry] = field(default_factory=dict)
    gate: Gate | None = None

    async def edited(
        self, removed: Iterable[str], entries: Iterable[Entry], vectors: ClaimVectors
    ) -> "Marks":
        by_entry = dict(self.by_entry)
        for entry_id in removed:
            by_entry.pop(entry_id, None)
        for entry in entries:
            if entry.examples or entry.counter_examples:
                by_entry[entry.id] = await _index(entry, self.by_entry.get(entry.id), vectors)
        return Marks(by_entry, vectors.gate)

    def like(self, vector: Floats) -> list[Likeness]:
        """Each entry's nearest example, if it is near enough; nearest first."""
        owners, vectors = self._examples
        if not owners:
            return []
        cosines = vectors @ vector
        near = np.flatnonzero(cosines >= NEAR_EXAMPLE)
        found: dict[str, Likeness] = {}
        for row in near[np.argsort(-cosines[near], kind="stable")].tolist():
            entry_id, post_id, passage, language = owners[row]
            cosine = min(float(cosines[row]), 1.0)
            found.setdefault(entry_id, Likeness(entry_id, post_id, passage, language, cosine))
        return list(found.values())

    def may_be_like(self, post: GateText) -> set[str]:
        """The entries that `like` might give for the post, by the gate's estimate."""
        if self._gate_index is None:
            return set()
        near = np.flatnonzero(self._gate_index.cosines([post])[0] >= _NEAR_BY_GATE)
        return {self._examples[0][row][0] for row in near.tolist()}

    def vectors_of(self, entry_ids: Iterable[str]) -> list[Floats]:
        """Those of these entries' examples."""
        marked = (self.by_entry[entry_id] for entry_id in entry_ids if entry_id in self.by_entry)
        return [vector for marks in marked for _, _, vector in marks.passages.values()]

    def rules_out(self, entry_id: str, opening: str) -> bool:
        """Whether the post copies a counter-example, and more closely than anything that does spread."""
        marks = self.by_entry.get(entry_id)
        if marks is None or not marks.wrong:
            return False
        post = Fingerprint.from_cleaned(opening)
        wrong = max(map(post.likeness, marks.wrong))
        return wrong > 0 and wrong >= max(map(post.likeness, marks.right))

    @cached_property
    def _gate_index(self) -> GateIndex | None:
        owners, vectors = self._examples
        if self.gate is None or not owners:
            return None
        return GateIndex.empty(self.gate).extended([passage for _, _, passage, _ in owners], vectors)

    @cached_property
    def _examples(self) -> tuple[list[tuple[str, str, str, str]], Floats]:
        rows = [
            ((entry_id, post.id, passage, language), vector)
            for entry_id, marks in sorted(self.by_entry.items())
            for post, (passage, language, vector) in marks.passages.items()
        ]
        return [owner for owner, _ in rows], np.array([vector for _, vector in rows], np.float32)


async def _index(entry: Entry, old: _OfEntry | None, store: ClaimVectors) -> _OfEntry:
    known = old.passages if old and old.claim == entry.claim else {}
    marked = entry.examples + entry.counter_examples
    split = await off_loop(
        lambda: {post: [part.text for part in split_passages(post.text)[:_PASSAGES_READ]] for post in marked},
        sum(len(post.text) for post in marked),
    )
    claim = clean(entry.claim) or entry.claim
    own = claim_language(entry, claim)
    examples = entry.examples if store.takes(own) else ()
    languages = {
        text: language_of(text, own) for post in examples if post not in known for text in split[post]
    }
    new = [text for text, code in languages.items() if code in SUPPORTED_LANGUAGES and store.takes(code)]
    vectors = dict(zip([claim, *new], await store.unstored([claim, *new]), strict=True)) if new else {}

    def nearest(post: Example) -> tuple[str, str, Floats] | None:
        read = (text for text in split[post] if text in languages and text in vectors)
        passage = max(read, key=lambda text: float(vectors[text] @ vectors[claim]), default=None)
        return (passage, languages[passage], vectors[passage]) if passage else None

    right = [*map(clean, (entry.claim, *entry.variants)), *(" ".join(split[post]) for post in entry.examples)]
    return _OfEntry(
        entry.claim,
        entry.examples,
        {post: found for post in examples if (found := known.get(post) or nearest(post))},
        [Fingerprint.from_cleaned(text) for text in right],
        [Fingerprint.from_cleaned(" ".join(split[post])) for post in entry.counter_examples],
    )
