"""Names the languages of a cleaned text, with the Efficient Language Detector (eldc).

The detector names some language for any slang or list of names, and a post in an unsupported language is
never assessed. So another language has to beat English by a margin. The margins were chosen on half of the
posts that benchmarks/languages.py reads, and it reports on the other half.
"""

import math
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import Any

import regex

from claimsieve.text.emojis import without_emoji_names
from claimsieve.text.lexicon import LISTED_LANGUAGES, romanised_hindi, zipf
from claimsieve.text.scripts import SPACED_WORD, UNSPACED_LETTER, is_latin

SUPPORTED_LANGUAGES = ("en", "ar", "de", "es", "fr", "hi", "id", "it", "pl", "pt", "ru", "tr", "zh")
UNDETERMINED = "und"

# The detector calls Indonesian "ms". The two are close enough for the same models to read.
_READ_AS = {"ms": "id"}
_SAMPLE_CHARS = 2_000
_CLAUSE_END = regex.compile(r"[\p{Terminal_Punctuation}\n()\"“”«»|/—]+")
_WINDOW_WORDS = 5
_LEAST_CLAUSE_WORDS = 3

# The detector's scores run from 0 to 1, and are about 0.8 for ordinary text in the right language.
_CLEAR_SCORE = 0.75
_LEAST_SCORE = 0.6
_UNKNOWN_SCORE = 0.5
# Margins for a text of one word. They shrink with the square root of the number of words.
_MARGIN = 0.22
_UNSUPPORTED_MARGIN = 0.6
_CLAUSE_MARGIN = 0.55
_ENGLISH_CLAUSE_MARGIN = 0.1
# A supported or hinted language wins when it is this close behind, as Spanish can be behind Catalan.
_NEAR_TIE = 0.06
# The detector reads letters, so a foreign name misleads it. In Latin letters the words must therefore also be
# likelier in the other language than in English, by these powers of ten.
_LEAST_ODDS = 1.5
_CLAUSE_LEAST_ODDS = 5.0
_NAME_WEIGHT = 0.25
_HINDI_SHARE = 0.15
_KNOWN_ZIPF = 2.5


def language_of(cleaned: str, hint: str = "") -> str:
    """The main language as a primary BCP 47 subtag, or "und" for one that is not English and cannot be named.

    `hint` is a BCP 47 tag. It is often a device's setting, so it is used only when detection is unsure.
    """
    return _main_language(_sample(cleaned), primary_subtag(hint))


def languages_of(cleaned: str, hint: str = "") -> tuple[str, ...]:
    """The main language, then each other supported language that has a clause of its own."""
    text = _sample(cleaned)
    main = _main_language(text, primary_subtag(hint))
    return tuple(dict.fromkeys([main, *(_clause_language(words, main) for words in _clauses(text))]))


def primary_subtag(tag: str) -> str:
    """The language of a BCP 47 tag as `language_of` names it: "pt" for "pt-BR"."""
    language = tag.strip().replace("_", "-").partition("-")[0].lower()
    return _READ_AS.get(language, language)


@cache
def detector() -> Any:
    import eldc

    eldc.init()
    instance = eldc.instance()
    instance.set_scores(eldc.MAX_SCORES)
    return instance


def _sample(cleaned: str) -> str:
    return without_emoji_names(cleaned[:_SAMPLE_CHARS])


def _words(text: str) -> list[str]:
    words: list[str] = SPACED_WORD.findall(text)
    return words if text.isascii() else words + UNSPACED_LETTER.findall(text)


def _detected(text: str) -> dict[str, float]:
    """Scores under the detector's own names for the languages, best first."""
    # The detector stops at a null character, and refuses a lone surrogate.
    safe = text.replace("\0", " ").encode(errors="replace").decode()
    scores: dict[str, float] = detector().detect_details(safe).scores
    return scores


def _renamed(detected: dict[str, float]) -> dict[str, float]:
    return {_READ_AS.get(language, language): score for language, score in detected.items()}


def _main_language(text: str, hint: str) -> str:
    detected = _detected(text)
    if next(iter(detected), "") == "en" and detected["en"] >= _CLEAR_SCORE:
        return "en"
    scores = _renamed(detected)
    best, top = next(iter(scores.items()), (UNDETERMINED, 0.0))
    words = _words(text)
    if not words:
        return hint if hint in SUPPORTED_LANGUAGES else "en"
    if top < _CLEAR_SCORE and _is_romanised_hindi(words, hint):
        return "hi"
    if best == "en" and hint in ("", "en"):
        return "en"
    certainty = _certainty(words)
    close = [language for language, score in scores.items() if top - score <= _NEAR_TIE / certainty]
    if hint in close and (hint in SUPPORTED_LANGUAGES or ("en" not in close and top >= _CLEAR_SCORE)):
        return hint
    best = next((language for language in close if language in SUPPORTED_LANGUAGES), best)
    if 2 * sum(map(is_latin, words)) < len(words) and best != "en":
        return best
    margin = (_MARGIN if best in SUPPORTED_LANGUAGES else _UNSUPPORTED_MARGIN) / certainty
    if top >= _LEAST_SCORE and top - scores.get("en", 0.0) >= margin:
        if top < _CLEAR_SCORE and _is_english_around_names(words):
            return "en"
        return best if _has_own_words(words, best, _LEAST_ODDS) else "en"
    return UNDETERMINED if best != "en" and top < _UNKNOWN_SCORE and _is_plainly_not_english(words) else "en"


def _weight(word: str) -> float:
    """Names belong to no language, so a word with a capital counts for less."""
    return _NAME_WEIGHT if word.istitle() else 1


def _certainty(words: list[str]) -> float:
    return math.sqrt(sum(map(_weight, words)))


def _has_own_words(words: list[str], language: str, least_odds: float) -> bool:
    if language not in LISTED_LANGUAGES or not all(map(is_latin, words)):
        return True
    # German gives every noun a capital.
    weight = (lambda _: 1) if language == "de" else _weight
    return sum(weight(word) * (zipf(word, language) - zipf(word)) for word in words) >= least_odds


def _is_english_around_names(words: list[str]) -> bool:
    plain = " ".join(word for word in words if not word.istitle())
    return next(iter(_detected(plain)), "") == "en"


def _is_romanised_hindi(words: list[str], hint: str) -> bool:
    """The detector knows Hindi only in Devanagari."""
    hindi = romanised_hindi()
    # Among words in lower case, one in capitals is an abbreviation, such as a party's.
    plain = [word for word in words if word.islower()] or [word for word in words if word.isupper()]
    found = {word.lower() for word in plain} & hindi
    enough = len(found) >= max(1 if hint == "hi" else 2, _HINDI_SHARE * len(set(words)))
    # Many languages share the two-letter words.
    return enough and max(map(len, found)) > 2


def _is_plainly_not_english(words: list[str]) -> bool:
    """For a language that the detector lacks, such as Swahili."""
    plain = {word for word in words if word.islower()}
    return len(plain) >= 6 and sum(zipf(word) >= _KNOWN_ZIPF for word in plain) <= len(plain) / 3


def _clauses(text: str) -> Iterator[list[str]]:
    """Runs of words in one script. People also switch language mid-sentence, so long runs come in windows."""
    for clause in _CLAUSE_END.split(text):
        found = _words(clause)
        for run in [found] if clause.isascii() else (run for _, run in groupby(found, is_latin)):
            words = list(run)
            if len(words) < _LEAST_CLAUSE_WORDS:
                continue
            last = max(0, len(words) - _WINDOW_WORDS)
            for start in (*range(0, last, _WINDOW_WORDS // 2), last):
                yield words[start : start + _WINDOW_WORDS]


def _clause_language(words: list[str], main: str) -> str:
    clause = " ".join(words)
    # Nearly always so. Unlike scoring, this call does not give up the interpreter to other threads.
    if detector().detect(clause) == main:
        return main
    scores = _renamed(_detected(clause))
    best, top = next(iter(scores.items()), (main, 0.0))
    if best == main or best not in SUPPORTED_LANGUAGES:
        return main
    # Missing a clause of English can leave a post unassessed, so English needs less proof.
    least, margin = (_LEAST_SCORE, _ENGLISH_CLAUSE_MARGIN) if best == "en" else (_CLEAR_SCORE, _CLAUSE_MARGIN)
    if top < least or top - scores.get(main, 0.0) < margin / _certainty(words):
        return main
    return best if main != "en" or _has_own_words(words, best, _CLAUSE_LEAST_ODDS) else main
