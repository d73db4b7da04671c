"""How common a word is in another language, on the Zipf scale.

A stream of posts comes to need dozens of these lists. As arrays of hashes each takes a tenth of the memory
of wordfreq's own tables, which it would also keep for good.
"""

from array import array
from bisect import bisect_left
from dataclasses import dataclass
from functools import cache

# Where py3langid and wordfreq name a language differently.
_LISTED_AS = {"no": "nb", "nn": "nb", "tl": "fil", "hr": "sh", "bs": "sh", "sr": "sh"}


@dataclass(frozen=True, slots=True)
class WordList:
    hashes: "array[int]"
    rarities: "array[int]"
    """In hundredths of a Zipf step, from 9 down."""

    def zipf(self, word: str) -> float:
        key = hash(word.casefold())
        at = bisect_left(self.hashes, key)
        return 9 - self.rarities[at] / 100 if at < len(self.hashes) and self.hashes[at] == key else 0.0


@cache
def word_list(language: str) -> WordList | None:
    import wordfreq

    path = wordfreq.available_languages("small").get(_LISTED_AS.get(language, language))
    if path is None:
        return None
    rarity_of = {
        hash(word): rarity for rarity, words in enumerate(wordfreq.read_cBpack(path)) for word in words
    }
    hashes = sorted(rarity_of)
    return WordList(array("q", hashes), array("H", map(rarity_of.__getitem__, hashes)))
