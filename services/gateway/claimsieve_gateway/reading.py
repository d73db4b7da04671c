"""Cuts a post into what is searched for and what is judged.

The bank is searched passage by passage, since a claim is diluted in a long text's embedding. Stance needs
more to go on: the whole post if it fits, and otherwise the passage with its neighbours.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from claimsieve.text import OPENING_CHARS, has_content, is_foreign, split_passages
from claimsieve.types import Evidence, Post, Reason

# About 300 tokens, and no more than the stance models were trained on.
WINDOW_CHARS = 1_300
# Context only has to name the claim, which a quoted article does near its top.
_CONTEXT_PASSAGES = 4


@dataclass(frozen=True, slots=True)
class Part:
    query: str
    window: str
    evidence: Evidence
    excerpt: bool = False
    """Whether the query is the author's passage in a post too long to be judged whole."""


@dataclass(frozen=True, slots=True)
class Reading:
    parts: tuple[Part, ...] = ()
    context: str = ""
    refusal: Reason | None = None
    opening: str = ""
    """Of the author's text, unless that is the only query."""


def read(post: Post) -> Reading:
    extras = [(f"extra[{index}].text", extra) for index, extra in enumerate(post.extra)]
    fields = [(name, extra.text) for name, extra in extras if extra.label == "title"]
    fields += [("text", post.text), *((name, extra.text) for name, extra in extras if extra.label != "title")]
    passages = [
        (passage.text, Evidence(name, passage.start, passage.end, text[passage.start : passage.end]))
        for name, text in fields
        for passage in split_passages(text)
    ]
    texts = [text for text, _ in passages]
    quoted = [passage.text for passage in split_passages(post.context)[:_CONTEXT_PASSAGES]]
    context = " ".join(quoted)
    # "Nonsense" says nothing alone, but plenty in reply to a claim.
    if not texts or not (has_content(" ".join(texts)) or has_content(context)):
        return Reading(refusal=Reason.NO_TEXT)
    if all(
        is_foreign(text, post.language) for text in [text for text in texts if has_content(text)] or quoted
    ):
        return Reading(refusal=Reason.UNSUPPORTED_LANGUAGE)
    long = sum(map(len, texts)) > WINDOW_CHARS
    parts = [
        Part(text, _window(texts, index), evidence, long) for index, (text, evidence) in enumerate(passages)
    ]
    parts += [Part(text, parts[0].window, parts[0].evidence) for text in quoted]
    opening = " ".join(texts)[:OPENING_CHARS] if len(parts) > 1 else ""
    return Reading(
        tuple(part for part in parts if has_content(part.query)) or tuple(parts), context, None, opening
    )


def _window(texts: Sequence[str], centre: int) -> str:
    """Grows forwards first, since the verdict on a quoted claim comes after it."""
    start, end, size = centre, centre + 1, len(texts[centre])
    while True:
        before = start, end
        if end < len(texts) and size + len(texts[end]) < WINDOW_CHARS:
            size, end = size + len(texts[end]) + 1, end + 1
        if start > 0 and size + len(texts[start - 1]) < WINDOW_CHARS:
            size, start = size + len(texts[start - 1]) + 1, start - 1
        if (start, end) == before:
            return "\n".join(texts[start:end])
