"""Cleaning and splitting of posts, shared by serving and training so that both see the same text.

`clean` and `split_passages` take a post as it was sent. Everything else takes cleaned text.
"""

from claimsieve.text.cleaning import clean, cleaned_pair, warm_up
from claimsieve.text.content import has_content, own_text
from claimsieve.text.copies import OPENING_CHARS, Fingerprint
from claimsieve.text.excerpts import focus
from claimsieve.text.language import is_foreign
from claimsieve.text.lexicon import zipf
from claimsieve.text.passages import PASSAGE_CHARS, Passage, split_passages
from claimsieve.text.stems import terms

__all__ = [
    "OPENING_CHARS",
    "PASSAGE_CHARS",
    "Fingerprint",
    "Passage",
    "clean",
    "cleaned_pair",
    "focus",
    "has_content",
    "is_foreign",
    "own_text",
    "split_passages",
    "terms",
    "warm_up",
    "zipf",
]
