"""Terms for keyword search. No stop words are dropped: IDF already discounts them."""

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer

from claimsieve.text.characters import compose
from claimsieve.text.content import UNSPACED

_ACCENTS = re.compile("[\u0300-\u036f]")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
# Letters and digits never share a term, so "COVID-19", "covid19" and "covid 19" agree.
_LETTERS = rf"[^\W\d_{UNSPACED}]+"
_TERM = re.compile(rf"{_LETTERS}(?:'{_LETTERS})*|\d+(?:\.\d+)?|(?=\w)[{UNSPACED}]")
_LONGEST_CACHED = 64
# A stemmer keeps state between calls, so each thread has its own.
_thread = threading.local()


def terms(cleaned: str) -> list[str]:
    found: list[str] = []
    for token in cleaned.split():
        found += _cached_terms(token) if len(token) <= _LONGEST_CACHED else _terms(token)
    return found


def _terms(token: str) -> tuple[str, ...]:
    if not token.isascii():
        letters = "".join(unicodedata.normalize("NFKD", character) for character in token)
        token = compose(_ACCENTS.sub("", letters)).replace("’", "'")
    if not hasattr(_thread, "stemmer"):
        _thread.stemmer = Stemmer.Stemmer("english", 0)
    words = _TERM.findall(_THOUSANDS.sub("", token.casefold()))
    return tuple(stem.replace("'", "") for stem in _thread.stemmer.stemWords(words))


_cached_terms = lru_cache(maxsize=131_072)(_terms)
