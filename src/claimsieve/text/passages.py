"""Splits a long post into passages that fit the models, and remembers where each came from."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from claimsieve.text.cleaning import clean
from claimsieve.text.links import LINK
from claimsieve.text.scripts import text_size
from claimsieve.text.sentences import last_break, sentence_spans, trim

PASSAGE_CHARS = 360
# A heading or a greeting says too little alone, so it joins the paragraph after it.
_TINY_CHARS = 80
_PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n|\u2029")


@dataclass(frozen=True, slots=True)
class Passage:
    """`start` and `end` count code points in the text as it was sent; `text` is that span, cleaned."""

    start: int
    end: int
    text: str


def split_passages(text: str) -> list[Passage]:
    """Passages in order, none overlapping, none empty, none with a cleaned `text_size` over PASSAGE_CHARS."""
    if not text:
        return []
    whole = _passage(text, 0, len(text))
    if text_size(whole.text) <= PASSAGE_CHARS:
        return [whole] if whole.text else []
    pieces = (piece for start, end in sentence_spans(text) for piece in _fit(text, start, end))
    # Text can clean to more in a group than alone (a mention no longer leads), so groups are fitted too.
    passages = (passage for start, end in _group(text, pieces) for passage in _fit(text, start, end))
    return [passage for passage in passages if passage.text]


def _passage(text: str, start: int, end: int) -> Passage:
    start, end = trim(text, start, end)
    return Passage(start, end, clean(text[start:end]))


def _group(text: str, pieces: Iterator[Passage]) -> Iterator[tuple[int, int]]:
    start = end = size = 0
    for piece in pieces:
        new_paragraph = size >= _TINY_CHARS and _PARAGRAPH_BREAK.search(text, end, piece.start)
        if size and (new_paragraph or size + text_size(piece.text) > PASSAGE_CHARS):
            yield start, end
            start, size = piece.start, 0
        end = piece.end
        size += text_size(piece.text) + 1 if piece.text else 0
    yield start, end


def _fit(text: str, start: int, end: int) -> Iterator[Passage]:
    whole = _passage(text, start, end)
    if text_size(whole.text) <= PASSAGE_CHARS:
        yield whole
        return
    start, end = whole.start, whole.end
    # An entity can hide a space, and with it any amount of text, in what looks like one link.
    links = [
        link.span() for link in LINK.finditer(text, start, end) if text_size(clean(link[0])) <= PASSAGE_CHARS
    ]
    while start < end:
        reach = PASSAGE_CHARS
        while True:
            cut = _cut(text, start, min(start + reach, end), end, links)
            piece = _passage(text, start, cut)
            if text_size(piece.text) <= PASSAGE_CHARS or reach == 1:
                break
            reach = max(1, min(reach, cut - start) * PASSAGE_CHARS * 9 // (10 * text_size(piece.text)))
        yield piece
        start = cut


def _cut(text: str, start: int, limit: int, end: int, links: list[tuple[int, int]]) -> int:
    if limit == end:
        return end
    cut = last_break(text, start, limit)
    index = bisect_right(links, (cut, 0)) - 1
    if index >= 0 and cut < links[index][1]:
        link_start, link_end = links[index]
        return link_start if link_start > start else link_end
    return cut
