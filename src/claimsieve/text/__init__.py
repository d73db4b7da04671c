"""Cleaning and splitting of posts, shared by serving and training so that both see the same text.

`clean` and `split_passages` take a post as it was sent. Everything else takes cleaned text.
"""

from claimsieve.text.cleaning import clean, warm_up
from claimsieve.text.content import has_content, own_text
from claimsieve.text.copies import OPENING_CHARS, Fingerprint
from claimsieve.text.excerpts import focus
from claimsieve.text.language import (
    SUPPORTED_LANGUAGES,
    language_of,
    languages_of,
    primary_subtag,
)
from claimsieve.text.lexicon import zipf
from claimsieve.text.passages import PASSAGE_CHARS, Passage, split_passages
from claimsieve.text.readable import UNSUPPORTED_MESSAGE, post_languages, readable_languages, title_language
from claimsieve.text.scripts import text_size
from claimsieve.text.sentences import sentence_spans
from claimsieve.text.sharing import cleaned_pair, known_page_text, link_text, read_link
from claimsieve.text.stems import terms
from claimsieve.text.stop_words import content_terms
from claimsieve.text.urls import canonical_url, find_urls

__all__ = [
    "OPENING_CHARS",
    "PASSAGE_CHARS",
    "SUPPORTED_LANGUAGES",
    "UNSUPPORTED_MESSAGE",
    "Fingerprint",
    "Passage",
    "canonical_url",
    "clean",
    "cleaned_pair",
    "content_terms",
    "find_urls",
    "focus",
    "has_content",
    "known_page_text",
    "language_of",
    "languages_of",
    "link_text",
    "own_text",
    "post_languages",
    "primary_subtag",
    "read_link",
    "readable_languages",
    "sentence_spans",
    "split_passages",
    "terms",
    "text_size",
    "title_language",
    "warm_up",
    "zipf",
]
