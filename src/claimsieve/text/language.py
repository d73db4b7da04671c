"""Spots text that is clearly not English. Doubt means English: a refused post is never assessed."""

import re
from functools import cache
from typing import Any

from claimsieve.text.content import UNSPACED
from claimsieve.text.emojis import without_emoji_names
from claimsieve.text.foreign_words import word_list
from claimsieve.text.lexicon import frequencies, zipf

_SAMPLE_CHARS = 2_000
_LATIN_WORD = re.compile(r"[A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ]+(?:'[A-Za-zÀ-ÖØ-öø-ɏ]+)?")
_OTHER_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|(?=\w)[Ͱ-᳿ἀ-῿가-힯]{{2,}}")
# Zipf 5. Few words of three letters or more are this common in English and used in another language.
_EVERYDAY_FREQUENCY = 1e-4
# A word belongs to the language in which it is at least ten times as common.
_TELLING_ZIPF_GAP = 1.0
_TELLING_WORDS = 4


def is_foreign(cleaned: str, hint: str = "") -> bool:
    """`hint` is a BCP-47 tag. It is often a device's setting, so it only tips doubtful cases."""
    text = without_emoji_names(cleaned[:_SAMPLE_CHARS]).replace("’", "'")
    words = _LATIN_WORD.findall(text)
    english = frequencies()
    everyday = sum(len(word) > 2 and english.get(word.lower(), 0) >= _EVERYDAY_FREQUENCY for word in words)
    other_script = 0 if text.isascii() else len(_OTHER_WORD.findall(text))
    if other_script >= 2 and other_script > len(words):
        # A clause of English beside its translation can still be assessed.
        return everyday < 3
    if len(words) < 4 or everyday >= 0.4 * len(words):
        return False
    return _is_other_latin_language(words, everyday, hint.replace("_", "-").partition("-")[0].lower())


def _is_other_latin_language(words: list[str], everyday: int, hinted: str) -> bool:
    plain = _without_names(words)
    if len(plain) < 3 or sum(len(word) > 3 and zipf(word) >= 4.5 for word in plain) >= 0.5 * len(plain):
        return False
    ranking = dict(_identifier().rank(" ".join(words).lower()))
    likeliest = list(ranking)[:3]
    best = likeliest[0]
    if best == "en":
        return False
    needed = _TELLING_WORDS + (hinted == "en")
    # The identifier names some language for any slang or list of tags, so the words must bear it out.
    if ranking[best] >= 0.7 and word_list(best) is None:
        unknown = sum(zipf(word) < 3 for word in plain)
        return unknown >= needed - (hinted == best) and everyday <= 0.15 * len(words)
    # It also confuses close relatives, such as Spanish and Occitan, so the runners-up get a hearing.
    if any(_belong_to(language, plain, needed) for language in likeliest):
        return True
    return hinted in ranking and _belong_to(hinted, plain, needed - 1)


def _belong_to(language: str, plain: set[str], needed: int) -> bool:
    listed = None if language == "en" else word_list(language)
    if listed is None:
        return False
    pairs = [(zipf(word), listed.zipf(word)) for word in plain]
    theirs = sum(other - english >= _TELLING_ZIPF_GAP for english, other in pairs)
    ours = sum(english >= 4 and english - other >= _TELLING_ZIPF_GAP for english, other in pairs)
    return theirs >= needed and theirs > 3 * ours


def _without_names(words: list[str]) -> set[str]:
    """Names belong to no language. Capitals mark them, except in shouting and headlines."""
    shouted = all(word.isupper() for word in words)
    headline = len(words) >= 8 and not any(word.islower() for word in words)
    if not shouted and not headline:
        words = [words[0], *filter(str.islower, words)]
    return {word.lower() for word in words}


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
