"""Finds where sentences end, in raw or cleaned text. Every end is at white space or a CJK stop."""

import re
from collections.abc import Iterator

_END = re.compile(r"""[.!?…؟।]["'”’)\]]{0,3}(?=\s)|[。！？]+[」』”]?|[\n\r\u2028\u2029]""")
# Initials and titles by their shape: "J.", "U.S.", "e.g.", and "Dr." or "Mrs.", which have no vowel.
_ABBREVIATION = re.compile(r"(?<![\w'’])(?:[A-Za-z]|[B-DF-HJ-NP-TV-Z][b-df-hj-np-tv-xz]{1,2}|vs)\.\Z")


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """Spans in order, trimmed of white space, that together hold everything else."""
    start = 0
    for match in _END.finditer(text):
        end = match.end()
        if match[0] == "." and _ABBREVIATION.search(text, max(0, end - 4), end):
            continue
        if text[start:end].strip():
            yield trim(text, start, end)
        start = end
    if text[start:].strip():
        yield trim(text, start, len(text))


def trim(text: str, start: int, end: int) -> tuple[int, int]:
    stripped = text[start:end].lstrip()
    start = end - len(stripped)
    return start, start + len(stripped.rstrip())
