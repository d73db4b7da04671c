"""Chooses which of the entries over the relevance cut-off go on to be judged.

An entry that is clearly relevant is judged whatever else the bank holds. The weaker ones are mostly wrong and
far more numerous, so they compete for a few places, and near copies of one claim share a place.
"""

from collections.abc import Callable, Sequence

# Four in five of the validation set's agreeing and denying pairs are this relevant.
CLEARLY_RELEVANT = 0.2
# Bounds the work for one text, in a bank with dozens of entries on its subject.
MOST_ENTRIES = 24
# The shares of the shorter and of the longer wording's terms that near copies have in common. Embeddings
# cannot tell: a few words in front of a claim often move it further than a neighbouring claim is.
_OF_SHORTER, _OF_LONGER = 0.75, 0.4


def choose(relevances: Sequence[float], terms_of: Callable[[int], frozenset[int]], places: int) -> list[int]:
    """The positions of the chosen entries, which come best first. `terms_of` takes a position."""
    if len(relevances) <= places:
        return list(range(len(relevances)))
    holders: list[frozenset[int]] = []
    chosen = []
    for position, relevance in enumerate(relevances):
        terms = terms_of(position)
        placed = any(_are_near_copies(terms, holder) for holder in holders)
        if not placed and len(holders) < places:
            holders.append(terms)
            placed = True
        if placed or relevance >= CLEARLY_RELEVANT:
            chosen.append(position)
    return chosen[: max(MOST_ENTRIES, places)]


def _are_near_copies(one: frozenset[int], other: frozenset[int]) -> bool:
    shorter, longer = sorted((len(one), len(other)))
    return len(one & other) >= max(_OF_SHORTER * shorter, _OF_LONGER * longer, 1)
