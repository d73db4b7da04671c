"""English word frequencies, the only dictionary behind every choice between two readings of a text.

Frequencies are on the Zipf scale: 7 is "the", 5 is "kill", 3 is one word in a million, 0 is unknown.
"""

import math
from functools import cache, lru_cache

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


def zipf(word: str) -> float:
    frequency = frequencies().get(word.casefold())
    return math.log10(frequency) + 9 if frequency else 0.0


def segment(run: str, *, unknown: bool = False) -> list[str] | None:
    """The likeliest words and numbers that spell an ASCII `run`, or None if no known ones do.

    With `unknown`, what cannot be read is kept in one piece between the words that can.
    """
    lowered = run.lower()
    known = frequencies()
    costs = [0.0] + [math.inf] * len(run)
    starts = [0] * (len(run) + 1)
    # The cheapest place to have begun an unknown piece, and that piece's cost so far.
    unknown_start, unknown_cost = 0, math.inf
    for end in range(1, len(run) + 1):
        if unknown:
            if costs[end - 1] + _UNKNOWN_COST < unknown_cost:
                unknown_start, unknown_cost = end - 1, costs[end - 1] + _UNKNOWN_COST
            unknown_cost += _UNKNOWN_LETTER_COST
            costs[end], starts[end] = unknown_cost, unknown_start
        for start in range(max(0, end - _LONGEST_WORD), end):
            piece = lowered[start:end]
            if piece.isdigit():
                cost = costs[start] + _NUMBER_COST
            elif piece in known:
                cost = costs[start] + _word_cost(piece)
            else:
                continue
            if cost < costs[end]:
                costs[end], starts[end] = cost, start
    if costs[-1] == math.inf:
        return None
    words, end = [], len(run)
    while end:
        words.append(run[starts[end] : end])
        end = starts[end]
    return words[::-1]


@lru_cache(maxsize=32_768)
def _word_cost(word: str) -> float:
    commonness = zipf(word)
    least = _LEAST_ZIPF_BY_LENGTH.get(len(word), _LEAST_ZIPF) if word.isalpha() else _RARE_ZIPF
    if commonness < least:
        return math.inf
    return 9 - commonness + 2 * max(0.0, _RARE_ZIPF - commonness)
