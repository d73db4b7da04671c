"""Finds the words that two collections use most differently.

Each word is described, in each collection, by its positive PMI with the words near it. Both tables have the
same columns and are reduced by one SVD, so a word's two vectors lie in one space and can be compared.
"""

import re
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import svds

from claimsieve.errors import InvalidArgumentError
from claimsieve.text import clean, zipf

WINDOW = 5
WORDS = 5_000
DIMENSIONS = 300

# Tried in turn, until a word covers no other.
_LABEL_OFFSETS = ((4, 0), (-4, 0), (2, 8), (-2, 8), (2, -8), (-2, -8))

_WORD = re.compile(r"[^\W\d_][^\W_]*(?:['’][^\W_]+)*")
# Words as common in English as "from" take on the company of any subject, and say nothing about it.
_FUNCTION_WORD = 5.9
_NEIGHBOURS = 6
_NEIGHBOUR_COUNT = 10
# Flattens the contexts' distribution, without which PMI favours the rarest.
_SMOOTHING = 0.75


@dataclass(frozen=True, slots=True)
class Difference:
    word: str
    excess: float
    """The distance less that of a typical word as frequent, since few uses make any word look different."""
    distance: float
    """One less the cosine of its two vectors."""
    count_a: int
    count_b: int
    neighbours_a: tuple[str, ...]
    neighbours_b: tuple[str, ...]


def contrast(first: Iterable[str], second: Iterable[str], least_count: int) -> list[Difference]:
    """Every word that both use often enough, the most different first."""
    ids: dict[str, int] = {}
    streams = [_stream(texts, ids) for texts in (first, second)]
    counts = np.array([np.bincount(stream[stream >= 0], minlength=len(ids)) for stream in streams])
    kept = np.argsort(-counts.sum(axis=0), kind="stable")[:WORDS]
    words, counts = np.array(list(ids), object)[kept], counts[:, kept]
    shared = np.flatnonzero(
        (counts.min(axis=0) >= least_count) & [zipf(word) < _FUNCTION_WORD for word in words]
    )
    if len(shared) < 3:
        raise InvalidArgumentError(
            f"under three words occur {least_count} times in both; give more posts, or a lower --min-count"
        )
    tables = sparse.vstack([_pmi(stream, len(ids), kept) for stream in streams])
    if not tables.count_nonzero():
        raise InvalidArgumentError("no word occurs near another; give longer posts")
    left, strengths, _ = svds(tables, min(DIMENSIONS, len(kept) - 1), rng=0)
    vectors = (left * np.sqrt(strengths)).reshape(2, len(kept), -1)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    distances = 1 - (vectors[0, shared] * vectors[1, shared]).sum(axis=-1)
    rarity = np.log(counts[:, shared]).T
    trend = np.column_stack([np.ones(len(shared)), rarity, rarity**2])
    excess = distances - trend @ np.linalg.lstsq(trend, distances)[0]

    def neighbours(side: int, word: int) -> tuple[str, ...]:
        usable = counts[side] >= min(_NEIGHBOUR_COUNT, least_count)
        order = np.argsort(-np.where(usable, vectors[side] @ vectors[side, word], -1))[: _NEIGHBOURS + 1]
        return tuple(words[other] for other in order if other != word and usable[other])[:_NEIGHBOURS]

    found = (
        Difference(
            words[word],
            round(float(more), 4),
            round(float(distance), 4),
            int(counts[0, word]),
            int(counts[1, word]),
            neighbours(0, word),
            neighbours(1, word),
        )
        for word, more, distance in zip(shared.tolist(), excess, distances, strict=True)
    )
    return sorted(found, key=lambda item: (-item.excess, item.word))


def draw(found: Sequence[Difference], named: int, path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogFormatter, ScalarFormatter

    figure = Figure(figsize=(9, 6), layout="constrained")
    axes = figure.subplots()
    for part, colour in ((found[named:], "#b4b9c4"), (found[:named], "#3b48cc")):
        axes.scatter(
            [min(item.count_a, item.count_b) for item in part],
            [item.excess for item in part],
            s=14,
            color=colour,
        )
    axes.set(
        xscale="log",
        xlabel="Uses in the collection that has fewer",
        ylabel="Distance between its two uses, over the usual",
    )
    axes.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=LogFormatter())
    figure.draw_without_rendering()
    taken: list[Any] = []
    for item in found[:named]:
        place = (min(item.count_a, item.count_b), item.excess)
        label = axes.annotate(item.word, place, (0, 0), textcoords="offset points", fontsize=8, va="center")
        for right, up in _LABEL_OFFSETS:
            label.set(position=(right, up), ha="left" if right > 0 else "right")
            if not label.get_window_extent().count_overlaps(taken):
                break
        taken.append(label.get_window_extent())
    figure.savefig(path, dpi=130)


def _stream(texts: Iterable[str], ids: dict[str, int]) -> NDArray[np.int32]:
    """The words' numbers end to end, with a window's gap between posts. Reposts count once."""
    numbers = array("i")
    seen: set[int] = set()
    for text in texts:
        words = tuple(_WORD.findall(clean(text).casefold().replace("’", "'")))
        if hash(words) not in seen:
            seen.add(hash(words))
            numbers.extend([*(ids.setdefault(word, len(ids)) for word in words), *[-1] * WINDOW])
    return np.frombuffer(numbers, np.int32)


def _pmi(stream: NDArray[np.int32], size: int, kept: NDArray[np.int64]) -> Any:
    # The last place is for the gaps, whose number is -1.
    columns = np.full(size + 1, -1, np.int32)
    columns[kept] = np.arange(len(kept))
    stream, together = columns[stream], sparse.csr_array((len(kept), len(kept)))
    for gap in range(1, WINDOW + 1):
        both = (stream[:-gap] >= 0) & (stream[gap:] >= 0)
        together += sparse.csr_array(
            (np.ones(both.sum()), (stream[:-gap][both], stream[gap:][both])), together.shape
        )
    table = (together + together.T).tocoo()
    totals = table.sum(axis=1)
    contexts = totals**_SMOOTHING / (totals**_SMOOTHING).sum()
    table.data = np.maximum(np.log(table.data / totals[table.row] / contexts[table.col]), 0)
    return table
