"""Tells whether one post is a close copy of another.

By words and not by embeddings, which put a debunk nearer to its myth than most copies are to each other.
"""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Self

from claimsieve.text.stems import terms

OPENING_CHARS = 1_000

# The share of the two texts' words that must line up: two changed in ten, or half as many again added.
_SHARED = 0.75
_NEGATION = re.compile(
    r"\b(?:no|not|never|nor|none|cannot|without)\b|n['’]t\b|\b(?:do|does|did|is|are|was|ca|wo)nt\b"
)


@dataclass(frozen=True, slots=True)
class Fingerprint:
    words: tuple[str, ...]
    distinct: frozenset[str]
    negations: int

    @classmethod
    def from_cleaned(cls, text: str) -> Self:
        opening = text[:OPENING_CHARS].casefold()
        words = tuple(terms(opening))
        return cls(words, frozenset(words), len(_NEGATION.findall(opening)))

    def likeness(self, other: "Fingerprint") -> float:
        """0 unless they are close copies, and 1 for the same words."""
        few = len(self.distinct & other.distinct) < max(len(self.distinct), len(other.distinct)) / 2
        if few or self.negations != other.negations or not self.words:
            return 0.0
        shared = SequenceMatcher(None, self.words, other.words, autojunk=False).ratio()
        return shared if shared >= _SHARED else 0.0
