"""Word frequencies, the only dictionary behind every choice between two readings of a text.

Frequencies are on the Zipf scale: 7 is "the", 5 is "kill", 3 is one word in a million, 0 is unknown.
"""

import math
from collections import deque
from functools import cache, lru_cache

from claimsieve.folding import without_accents

# The supported languages that have spaces between words. Each list takes a few megabytes once it is used.
LISTED_LANGUAGES = frozenset({"en", "ar", "de", "es", "fr", "hi", "id", "it", "pl", "pt", "ru", "tr"})
_FOREIGN_LISTS = LISTED_LANGUAGES - {"en"}
# Posts in any language borrow English words and hashtags, which count as a tenth as common there.
_BORROWED_SHARE = 0.1
# Wordfreq's Hindi list has words in Latin letters. The English ones are about a hundredth as common there as
# in English, and the Hindi ones are at least this share.
_HINDI_SHARE = 0.5
# Wordfreq's lists come in bands a hundredth of a power of ten apart, the commonest first.
_COMMON_BANDS = 300
_LONGEST_WORD = 20
# Nearly any two or three letters are somebody's abbreviation, so short pieces must be common ones.
_LEAST_ZIPF_BY_LENGTH = {1: 6.5, 2: 5.3, 3: 3.3, 4: 2.8, 5: 2.8}
_LEAST_ZIPF = 1.7
# Below this the list holds run-together hashtags ("fakenews"), which must lose to their words.
_RARE_ZIPF = 3.0
# Costs are in powers of ten of improbability: "kill" costs 4.
_NUMBER_COST = 5.0
_UNKNOWN_COST = 6.0
_UNKNOWN_LETTER_COST = 1.5


@cache
def frequencies() -> dict[str, float]:
    import wordfreq

    return wordfreq.get_frequency_dict("en", "large")


@cache
def _foreign_frequencies(language: str) -> dict[str, float]:
    """Keyed without accents, which hashtags and hurried posts leave out."""
    import wordfreq

    # `get_frequency_dict` would keep a second copy. Rarest first, so that the commonest spelling wins.
    bands = list(enumerate(wordfreq.read_cBpack(wordfreq.available_languages("small")[language])))[::-1]
    shared = ((wordfreq.cB_to_freq(-rarity), words) for rarity, words in bands)
    return {without_accents(word): frequency for frequency, words in shared for word in words}


@cache
def romanised_hindi() -> frozenset[str]:
    english = frequencies()
    return frozenset(
        word
        for word, frequency in _foreign_frequencies("hi").items()
        if len(word) > 1
        and word.isascii()
        and word.isalpha()
        and frequency >= _HINDI_SHARE * english.get(word, 0.0)
    )


@cache
def commonest_words(language: str) -> frozenset[str]:
    """Those that make up at least one word in a thousand, which are about a hundred."""
    import wordfreq

    bands = wordfreq.read_cBpack(wordfreq.available_languages("small")[language])
    words = [word for band in bands for word in band]
    count = sum(map(len, bands[:_COMMON_BANDS]))
    romanised = [word for word in words if word in romanised_hindi()] if language == "hi" else []
    return frozenset(words[:count] + romanised[: count // 2])


def _frequency(lowered: str, language: str) -> float:
    english = frequencies().get(lowered, 0.0)
    if language not in _FOREIGN_LISTS:
        return english
    return max(_foreign_frequencies(language).get(without_accents(lowered), 0.0), english * _BORROWED_SHARE)


def zipf(word: str, language: str = "en") -> float:
    frequency = _frequency(word.casefold(), language)
    return math.log10(frequency) + 9 if frequency else 0.0


def segment(run: str, language: str, *, unknown: bool = False) -> list[str] | None:
    """The likeliest words and numbers that spell `run`, or None if no known ones do.

    With `unknown`, what cannot be read is kept in one piece between the words that can.
    """
    # Letter by letter, so that the offsets hold.
    lowered = (
        run.lower()
        if run.isascii()
        else "".join(without_accents(letter.lower())[:1] or letter for letter in run)
    )
    english = frequencies()
    foreign = _foreign_frequencies(language) if language in _FOREIGN_LISTS else {}
    costs = [0.0] + [math.inf] * len(run)
    starts = [0] * (len(run) + 1)
    # The cheapest place to have begun an unknown piece, and that piece's cost so far.
    unknown_start, unknown_cost = 0, math.inf
    # The places at which the words so far can end, and so the next can start.
    reached, numbered = deque([0]), not lowered.isalpha()
    for end in range(1, len(run) + 1):
        if reached and reached[0] < end - _LONGEST_WORD:
            reached.popleft()
        if unknown:
            if costs[end - 1] + _UNKNOWN_COST < unknown_cost:
                unknown_start, unknown_cost = end - 1, costs[end - 1] + _UNKNOWN_COST
            unknown_cost += _UNKNOWN_LETTER_COST
            costs[end], starts[end] = unknown_cost, unknown_start
        for start in reached:
            piece = lowered[start:end]
            if numbered and piece.isdigit():
                cost = costs[start] + _NUMBER_COST
            elif piece in english or piece in foreign:
                cost = costs[start] + _word_cost(piece, language)
            else:
                continue
            if cost < costs[end]:
                costs[end], starts[end] = cost, start
        if costs[end] < math.inf:
            reached.append(end)
    if costs[-1] == math.inf:
        return None
    words, end = [], len(run)
    while end:
        words.append(run[starts[end] : end])
        end = starts[end]
    return words[::-1]


@lru_cache(maxsize=32_768)
def _word_cost(word: str, language: str) -> float:
    commonness = zipf(word, language)
    least = _LEAST_ZIPF_BY_LENGTH.get(len(word), _LEAST_ZIPF) if word.isalpha() else _RARE_ZIPF
    if commonness < least:
        return math.inf
    return 9 - commonness + 2 * max(0.0, _RARE_ZIPF - commonness)
