"""Turns unlabelled posts into pairs that the embedder's own training can learn from.

A run of a post's words stands in for a claim, and the post, with some words left out, must find it among the
other posts' runs. Unlike masked language modelling this trains the
sentence vector itself, and needs no output head, which sentence encoders are published without.
"""

import random
from collections.abc import Iterable

from claimsieve.text import split_passages
from claimsieve.types import Pair, Stance
from claimsieve_lab.labelled import LabelledPair

_FEWEST_WORDS = 8
_RUN = (5, 14)
# Higher inside the run, so that it is found by what goes with it and not by its own words alone.
_DROPPED = 0.1
_DROPPED_IN_RUN = 0.6


def cropped_pairs(texts: Iterable[str], seed: int) -> list[LabelledPair]:
    chance, pairs = random.Random(seed), []
    for passage in dict.fromkeys(passage.text for text in texts for passage in split_passages(text)):
        if len(words := passage.split()) >= _FEWEST_WORDS:
            size = chance.randint(_RUN[0], max(min(_RUN[1], len(words) * 2 // 3), _RUN[0]))
            run = range(start := chance.randint(0, len(words) - size), start + size)
            kept = [
                word
                for at, word in enumerate(words)
                if chance.random() > (_DROPPED_IN_RUN if at in run else _DROPPED)
            ]
            pairs.append(
                LabelledPair(
                    Pair(" ".join(kept or words), " ".join(words[run.start : run.stop])), Stance.DISCUSS
                )
            )
    return pairs
