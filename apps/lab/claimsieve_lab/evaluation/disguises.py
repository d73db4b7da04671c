"""Disguises a post as someone would who wants it past a filter and still readable.

The tables here are deliberately not those of claimsieve.text, or the cleaner would be marking its own work.
"""

import math
import random
import re
from collections.abc import Callable
from functools import cache

from claimsieve.text import terms
from claimsieve.text.lexicon import zipf

# Disguising every word makes a post unreadable, and disguising one tests little.
SHARE_OF_WORDS = 0.5

# Links and user names come first, so that their letters are not taken for words.
_TOKEN = re.compile(r"https?://\S+|www\.\S+|@\w+|(?<![\w'’])([A-Za-z]{3,})(?![\w'’])")
# "People", "about" and "the" are above this; "water", "money" and "vaccine" are below.
_FUNCTION_WORD_ZIPF = 5.7
_LOOKALIKES = dict(zip("aceijopsxyABCEHIKMNOPTXYZ", "асеіјорѕхуАВСЕНІКМΝОРТХΥΖ", strict=True))
_DIGITS = dict(zip("aeiostAEIOST", "431057431057", strict=True))
_GAPS = " .-_"
_INVISIBLE = "\u200b\u200c\u200d\u2060\u00ad\ufeff"
# Where "A" and "a" are in bold, bold script, sans-serif italic, monospace, full-width and circled letters.
_ALPHABETS = (
    (0x1D400, 0x1D41A),
    (0x1D4D0, 0x1D4EA),
    (0x1D608, 0x1D622),
    (0x1D670, 0x1D68A),
    (0xFF21, 0xFF41),
    (0x24B6, 0x24D0),
)

Rewrite = Callable[[str], str]


def _swapping(table: dict[str, str]) -> Callable[[random.Random], Rewrite]:
    def rewrite(word: str, chance: random.Random) -> str:
        places = [place for place, letter in enumerate(word) if letter in table]
        chosen = chance.sample(places, chance.randint(1, len(places))) if places else []
        return "".join(table[letter] if place in chosen else letter for place, letter in enumerate(word))

    return lambda chance: lambda word: rewrite(word, chance)


def _spaced(chance: random.Random) -> Rewrite:
    return chance.choice(_GAPS).join


def _styled(chance: random.Random) -> Rewrite:
    upper, lower = chance.choice(_ALPHABETS)
    table = {ord("A") + n: upper + n for n in range(26)} | {ord("a") + n: lower + n for n in range(26)}
    return lambda word: word.translate(table)


def _invisible(chance: random.Random) -> Rewrite:
    mark = chance.choice(_INVISIBLE)

    def rewrite(word: str) -> str:
        cut = chance.randrange(1, len(word))
        return word[:cut] + mark + word[cut:]

    return rewrite


def _emoji(_: random.Random) -> Rewrite:
    named = _emoji_by_name()
    return lambda word: named.get(word.lower()) or named.get(word.lower().removesuffix("s")) or word


@cache
def _emoji_by_name() -> dict[str, str]:
    import emoji

    return {
        name.strip(":").lower(): symbol
        for symbol, data in emoji.EMOJI_DATA.items()
        # An English reader would not take the Japanese sign for "secret" as that word.
        if data["status"] == emoji.STATUS["fully_qualified"] and not data["en"].startswith(":Japanese")
        for name in (data["en"], *data.get("alias", ()))
    }


# Each picks a habit for one post, such as its alphabet, and returns what rewrites a word in that habit.
KINDS: dict[str, Callable[[random.Random], Rewrite]] = {
    "lookalikes": _swapping(_LOOKALIKES),
    "digits": _swapping(_DIGITS),
    "spaced": _spaced,
    "styled": _styled,
    "invisible": _invisible,
    "emoji": _emoji,
}


def disguise(text: str, claim: str, kind: str, seed: int) -> str:
    """Hides the claim's own words first, as a filter looks for those. Unchanged if the kind fits no word."""
    chance = random.Random(f"{seed} {kind} {text}")
    rewrite = KINDS[kind](chance)
    found = dict.fromkeys(match[1] for match in _TOKEN.finditer(text) if match[1])
    words = [word for word in found if zipf(word) < _FUNCTION_WORD_ZIPF]
    chance.shuffle(words)
    keywords = set(terms(claim))
    words.sort(key=lambda word: keywords.isdisjoint(terms(word)))
    changes = [(word, changed) for word in words if (changed := rewrite(word)) != word]
    chosen = dict(changes[: math.ceil(len(words) * SHARE_OF_WORDS)])
    return _TOKEN.sub(lambda match: chosen.get(match[1], match[0]), text)
