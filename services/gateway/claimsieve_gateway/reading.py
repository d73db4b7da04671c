"""Cuts a post into what is searched for and what is judged.

The bank is searched passage by passage, since a claim is diluted in a long text's embedding. Stance needs
more to go on: the whole post if it fits, and otherwise the passage with its neighbours.

Screenshots, transcripts and links are searched too. The stance model gets them apart from the author's own
words, so that it can tell a warning about a screenshot from the screenshot.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from claimsieve import limits
from claimsieve.text import (
    OPENING_CHARS,
    PASSAGE_CHARS,
    SUPPORTED_LANGUAGES,
    canonical_url,
    find_urls,
    has_content,
    language_of,
    post_languages,
    primary_subtag,
    read_link,
    readable_languages,
    split_passages,
    text_size,
    title_language,
)
from claimsieve.types import SHARED_LABELS, Evidence, Link, Pair, Post, Reason
from claimsieve_gateway.scoring import ENGLISH, Languages, in_language

# About 300 tokens, and no more than the stance models were trained on.
WINDOW_CHARS = 1_300
# Context only has to name the claim, which a quoted article does near its top.
_CONTEXT_PASSAGES = 4


@dataclass(frozen=True, slots=True)
class Part:
    query: str
    """The text to search the bank for. Empty for a link that spells out nothing."""
    pair: Pair
    """What the stance model reads, still without a claim."""
    evidence: Evidence
    excerpt: bool = False
    """Whether the query is one of many in a post too long to be judged whole."""
    page: str = ""
    """For a link, its canonical URL."""
    query_languages: tuple[str, ...] = ("en",)
    """The main one first."""
    pair_languages: Languages = ENGLISH


@dataclass(frozen=True, slots=True)
class Reading:
    parts: tuple[Part, ...] = ()
    refusal: Reason | None = None
    """Why the text cannot be judged. A link to a page that the bank knows needs no text."""
    opening: str = ""
    """The start of the post, for comparing with counter-examples. Empty if the post is one passage."""
    language: str = ""
    """The main one. Empty if there is no text."""

    @property
    def languages(self) -> Languages:
        """Those that a stance model must read to judge the post's opening."""
        return self.parts[0].pair_languages if self.parts else ENGLISH


@dataclass(frozen=True, slots=True)
class _Passages:
    texts: list[str]
    evidence: list[Evidence]

    @classmethod
    def from_fields(cls, fields: Sequence[tuple[str, str]]) -> "_Passages":
        found = [(name, text, passage) for name, text in fields for passage in split_passages(text)]
        return cls(
            [passage.text for *_, passage in found],
            [Evidence(name, at.start, at.end, text[at.start : at.end]) for name, text, at in found],
        )

    @property
    def long(self) -> bool:
        return sum(map(text_size, self.texts)) > WINDOW_CHARS

    def window(self, centre: int) -> str:
        """Grows forwards first, since the verdict on a quoted claim comes after it."""
        texts = self.texts
        if not texts:
            return ""
        start, end, size = centre, centre + 1, text_size(texts[centre])
        while True:
            before = start, end
            if end < len(texts) and size + text_size(texts[end]) < WINDOW_CHARS:
                size, end = size + text_size(texts[end]) + 1, end + 1
            if start > 0 and size + text_size(texts[start - 1]) < WINDOW_CHARS:
                size, start = size + text_size(texts[start - 1]) + 1, start - 1
            if (start, end) == before:
                return "\n".join(texts[start:end])

    def around(self, link: Evidence) -> str:
        """The window in which a link stands, or the opening for a link that is not in the text."""
        same = [index for index, evidence in enumerate(self.evidence) if evidence.field == link.field]
        before = bisect_right(same, link.start, key=lambda index: self.evidence[index].start)
        return self.window(same[max(before - 1, 0)] if same else 0)


def read(post: Post) -> Reading:
    own_fields, shared_fields = _fields(post)
    own, shared = _Passages.from_fields(own_fields), _Passages.from_fields(shared_fields)
    quoted = [passage.text for passage in split_passages(post.context)[:_CONTEXT_PASSAGES]]
    links = list(_links(post, own_fields))
    described = [read_link(link) for link, *_ in links]
    all_links = "\n".join(dict.fromkeys(text for _, text in described if text))
    # A few links are read together with everything else. Each of many is read alone.
    together = text_size(all_links) <= 2 * PASSAGE_CHARS and not own.long
    whole = Pair(own.window(0), "", " ".join(quoted), shared.window(0), all_links if together else "")

    parts = [
        Part(text, replace(whole, post=own.window(index)) if index else whole, own.evidence[index], own.long)
        for index, text in enumerate(own.texts)
    ]
    parts += [
        Part(text, replace(whole, shared=shared.window(index)), shared.evidence[index], shared.long)
        for index, text in enumerate(shared.texts)
    ]
    for (_, page, evidence), (words, text) in zip(links, described, strict=True):
        pair = whole if together else replace(whole, post=own.around(evidence), link_text=text)
        parts.append(Part(words, pair, evidence, own.long, page))
    said = [part.query for part in parts if part.query]
    # "Nonsense" says nothing alone, but plenty in reply to a claim.
    if said:
        parts += [Part(text, whole, parts[0].evidence) for text in quoted]

    opening = " ".join([*own.texts, *shared.texts])[:OPENING_CHARS] if len(parts) > 1 else ""
    language = _main_language(own.texts, shared.texts or said[len(own.texts) :], quoted, post.language)
    if not said or not (has_content(" ".join(said)) or has_content(" ".join(quoted))):
        pages = [replace(part, query="") for part in parts if part.page]
        return Reading(_readable(pages, language or "en"), Reason.NO_TEXT, opening)
    searched = [part for part in parts if part.query]
    if len(searched) > 1:
        searched = [part for part in searched if has_content(part.query)] or searched
    searched += [part for part in parts if part.page and not part.query]
    readable = _readable(searched, language)
    refusal = None if any(part.query for part in readable) else Reason.UNSUPPORTED_LANGUAGE
    return Reading(readable, refusal, opening, language)


def _fields(post: Post) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """The names and texts of the fields that the author wrote, in reading order, and of those shared."""
    titles: list[tuple[str, str]] = []
    rest: list[tuple[str, str]] = []
    shared: list[tuple[str, str]] = []
    for index, extra in enumerate(post.extra):
        label = extra.label.lower()
        group = titles if label == "title" else shared if label in SHARED_LABELS else rest
        group.append((f"extra[{index}].text", extra.text))
    return [*titles, ("text", post.text), *rest], shared


def _links(post: Post, fields: Sequence[tuple[str, str]]) -> Iterator[tuple[Link, str, Evidence]]:
    """The caller's previews, then the first links in the text that have none. Each has its canonical URL."""
    previewed = set()
    for index, link in enumerate(post.links):
        name = "title" if link.title else "description" if link.description else "url"
        text, page = getattr(link, name), canonical_url(link.url)
        previewed.add(page)
        yield link, page, Evidence(f"links[{index}].{name}", 0, len(text), text)
    found = ((name, text, *place) for name, text in fields for place in find_urls(text))
    for name, text, start, end, url in islice(found, limits.LINKS):
        if (page := canonical_url(url)) not in previewed:
            yield Link(url), page, Evidence(name, start, end, text[start:end])


def _main_language(own: Sequence[str], shared: Sequence[str], quoted: Sequence[str], hint: str) -> str:
    """That of the author's words. A word or two are likely in the language of what they reply to or share."""
    text = "\n".join(own)
    if not has_content(text) and (other := "\n".join(quoted or shared)):
        hint = language_of(other, hint) if quoted else title_language(other, primary_subtag(hint) or "en")
        return hint if not text or language_of(text, hint) == "en" else language_of(text, hint)
    return language_of(text, hint) if text else ""


def _readable(parts: Sequence[Part], main: str) -> tuple[Part, ...]:
    """The parts with their languages. Where no model reads the author's words, their stance is unknown."""
    detected: dict[str, tuple[str, ...]] = {}
    of_pairs: dict[Pair, Languages] = {}

    def detect(text: str) -> tuple[str, ...]:
        if text not in detected:
            detected[text] = readable_languages(text, main)
        return detected[text]

    def languages(pair: Pair) -> Languages:
        if (found := of_pairs.get(pair)) is None:
            found = of_pairs[pair] = post_languages(pair, main, detect) or ENGLISH
        return found

    readable = []
    own: tuple[str, ...]
    for part in parts:
        if not detect(part.pair.post) and has_content(part.pair.post):
            continue
        if not part.query:
            own = ()
        else:
            own = (title_language(part.query, main),) if part.page else detect(part.query)
        searched = bool(own) and own[0] in SUPPORTED_LANGUAGES
        if searched or part.page:
            readable.append(
                Part(
                    query=part.query if searched else "",
                    pair=in_language(part.pair, main),
                    evidence=part.evidence,
                    excerpt=part.excerpt,
                    page=part.page,
                    query_languages=own if searched else ("en",),
                    pair_languages=languages(part.pair),
                )
            )
    return tuple(readable)
