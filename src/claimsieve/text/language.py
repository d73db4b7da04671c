"""Spots text that is clearly not English. Doubt means English: a refused post is never assessed."""

import re
from functools import cache
from typing import Any

from claimsieve.text.content import UNSPACED
from claimsieve.text.emojis import without_emoji_names
from claimsieve.text.lexicon import frequencies, zipf

_SAMPLE_CHARS = 2_000
_LATIN_WORD = re.compile(r"[A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ]+(?:'[A-Za-zÀ-ÖØ-öø-ɏ]+)?")
_OTHER_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|(?=\w)[Ͱ-᳿ἀ-῿가-힯]{{2,}}")
# Zipf 5. Few words of three letters or more are this common in English and used in another language.
_EVERYDAY_FREQUENCY = 1e-4
# A word belongs to the language in which it is at least ten times as common.
_TELLING_ZIPF_GAP = 1.0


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
    # Names are capitalised and belong to no language, unless the whole text is in capitals.
    plain = list(dict.fromkeys(word.lower() for word in words if word.islower() or word is words[0]))
    if all(word.isupper() for word in words):
        plain = list(dict.fromkeys(word.lower() for word in words))
    if len(plain) < 3 or sum(zipf(word) >= 4.5 and len(word) > 3 for word in plain) >= 0.5 * len(plain):
        return False
    language, confidence = _identifier().classify(" ".join(words).lower())
    if language == "en":
        return False
    needed = 4 + (hinted == "en") - (hinted == language)
    language = {"no": "nb", "nn": "nb", "tl": "fil", "hr": "sh", "bs": "sh", "sr": "sh"}.get(
        language, language
    )
    if not frequencies(language):
        unknown = sum(zipf(word) < 3 for word in plain)
        return bool(confidence >= 0.7 and unknown >= needed and everyday <= 0.15 * len(words))
    gaps = [zipf(word, language) - zipf(word) for word in plain if zipf(word, language) >= 3]
    theirs = sum(gap >= _TELLING_ZIPF_GAP for gap in gaps)
    ours = sum(zipf(word) >= 4 and zipf(word) - zipf(word, language) >= _TELLING_ZIPF_GAP for word in plain)
    return theirs >= needed and theirs > 3 * ours


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
