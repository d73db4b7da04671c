"""Reads published fact-checks: schema.org ClaimReview, and responses of Google's Fact Check API."""

import html
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from typing import Any

from claimsieve import limits
from claimsieve.errors import InvalidArgumentError
from claimsieve.files.cells import cell_text
from claimsieve.files.dates import DateOrder, cell_date
from claimsieve.files.rows import Record
from claimsieve.files.source import Source
from claimsieve.identifiers import is_web_address, language_tag
from claimsieve.types import Entry, FactCheck

UNRATED = "unrated"
TITLE_CHARS = 300
# Data Commons' whole feed has about 200 MB.
_DOCUMENT_BYTES = 2**30
_PAGE = re.compile(r"\s*(?:<!doctype|<html|<head|<script|<!--|<\?xml|<body|<meta|<div)", re.IGNORECASE)
_REVIEWS = re.compile(r'(?<!\\)"(?:claimReview(?:ed)?|@context|@graph|dataFeedElement|nextPageToken)"\s*:')
_SPACE = re.compile(r"[\s\ufeff]*")
_DECODER = json.JSONDecoder(strict=False)


def holds_reviews(start: str) -> bool:
    return bool(_PAGE.match(start) or (start.startswith(("{", "[")) and _REVIEWS.search(start)))


def read_reviews(source: Source) -> Iterator[Record[Entry]]:
    """A record's line is its position among the fact-checks."""
    data = source.stream.read(_DOCUMENT_BYTES + 1)
    if len(data) > _DOCUMENT_BYTES:
        raise InvalidArgumentError(f"has more than {_DOCUMENT_BYTES // 2**20:,} MiB; split it")
    text = data.decode(source.encoding or "utf-8")
    documents = _scripts(text) if source.start.startswith("<") else [text]
    entries = [entry for document in documents for entry in _entries(list(_values(document)))]
    if not entries:
        raise InvalidArgumentError("has no ClaimReview")
    for number, entry in enumerate(entries, 1):
        yield Record(number, "", entry if entry.claim else None, "" if entry.claim else "has no claim")


def _scripts(page: str) -> list[str]:
    from selectolax.lexbor import LexborHTMLParser

    scripts = (node.text() for node in LexborHTMLParser(page).css('script[type*="ld+json" i]'))
    # A page's other scripts are no concern of ours, even if they are broken.
    return [script for script in scripts if "claimreview" in script.lower()]


def _values(text: str) -> Iterator[object]:
    """One document, or several end to end as saved pages of a response are."""
    position = 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        try:
            value, position = _DECODER.raw_decode(text, space.end())
        except (ValueError, RecursionError) as error:
            raise InvalidArgumentError(f"is not valid JSON ({error})") from None
        yield value


def _entries(document: object) -> Iterator[Entry]:
    """Looks everywhere, which covers lists, @graph and DataFeed. A feed's licence covers what is in it."""
    waiting = [(document, "")]
    named: dict[str, dict[str, Any]] = {}
    reviews = []
    while waiting:
        node, licence = waiting.pop()
        if isinstance(node, list):
            waiting += [(item, licence) for item in reversed(node)]
        elif isinstance(node, dict):
            licence = _text(node.get("sdLicense") or node.get("license"), "url", "@id", "name") or licence
            if isinstance(node.get("@id"), str) and len(node) > 1:
                named[node["@id"]] = node
            if "claimReviewed" in node or "claimReview" in node or "ClaimReview" in str(node.get("@type")):
                reviews.append((node, licence))
            else:
                waiting += [(item, licence) for item in reversed(node.values())]
    for node, licence in reviews:
        if "claimReview" in node:
            yield _from_google(node, licence)
        else:
            yield _from_schema(node, licence, named)


def _nodes(value: object, named: Mapping[str, Any]) -> list[Any]:
    """A property's values. In a graph they may stand apart under their ids."""
    return [named.get(_text(item, "@id"), item) for item in (value if isinstance(value, list) else [value])]


def _from_schema(review: dict[str, Any], licence: str, named: Mapping[str, Any]) -> Entry:
    claim, ratings = _text(review.get("claimReviewed")), _nodes(review.get("reviewRating"), named)
    rating = ratings[0] if len(ratings) == 1 else ratings
    items = [item for item in _nodes(review.get("itemReviewed"), named) if isinstance(item, dict)]
    # Publishers' scales run both ways, so a bare number is kept but not understood.
    number = _text(rating, "ratingValue")
    check = FactCheck(
        publisher=_text(_nodes(review.get("author") or review.get("publisher"), named), "name", "url"),
        url=_text(review.get("url"), "@id", unescape=False),
        wording=claim,
        rating=_text(rating, "alternateName", "name") or number or UNRATED,
        date=review_day(review.get("datePublished")),
        language=_text(review.get("inLanguage"), "alternateName", "name"),
        licence=licence,
        external_id=_text(review.get("identifier"), "value"),
        title=_text(review.get("headline") or review.get("name"))[:TITLE_CHARS],
    )
    explanation = _text(rating, "ratingExplanation") if isinstance(rating, dict) else ""
    wording = review.get("claimReviewed")
    languages = (
        _text(wording.get("@language")) if isinstance(wording, dict) else "",
        *(_text(item.get("inLanguage"), "alternateName", "name") for item in items),
        check.language,
    )
    return Entry(
        claim=claim,
        correction=explanation,
        fact_checks=(check,),
        language=_first_language(languages),
        links=_appearances(items, named),
    )


def _appearances(items: Iterable[dict[str, Any]], named: Mapping[str, Any]) -> tuple[str, ...]:
    """Publishers also put free text there, which is no reason to refuse a whole feed."""
    addresses = (
        _text(address, "@id", unescape=False)
        for item in items
        for key in ("firstAppearance", "appearance")
        for page in _nodes(item.get(key), named)
        for address in _nodes(page.get("url") or page if isinstance(page, dict) else page, {})
    )
    links = (link for link in addresses if is_web_address(link) and len(link) <= limits.ENTRY_LINK_CHARS)
    return tuple(dict.fromkeys(links))[: limits.ENTRY_LINKS]


def _first_language(stated: Iterable[str]) -> str:
    return next(filter(None, map(language_tag, stated)), "")


def _from_google(item: dict[str, Any], licence: str) -> Entry:
    claim, reviews = _text(item.get("text")), item["claimReview"]
    checks = tuple(
        FactCheck(
            publisher=_text(review.get("publisher"), "name", "site"),
            url=_text(review.get("url"), unescape=False),
            wording=claim,
            rating=_text(review.get("textualRating")) or UNRATED,
            date=review_day(review.get("reviewDate")),
            language=_text(review.get("languageCode")),
            licence=licence,
            title=_text(review.get("title"))[:TITLE_CHARS],
        )
        for review in (reviews if isinstance(reviews, list) else [reviews])
        if isinstance(review, dict)
    )
    # Reviews in several languages do not tell which of them the claim's text is in.
    languages = {language_tag(check.language) for check in checks} - {""}
    return Entry(
        claim=claim,
        fact_checks=checks or (FactCheck(wording=claim, rating=UNRATED),),
        language=languages.pop() if len(languages) == 1 else "",
    )


def _text(value: object, *keys: str, unescape: bool = True) -> str:
    """JSON-LD may give a value bare, in a list, or as an object that has it under one of `keys`."""
    if isinstance(value, list):
        return " / ".join(
            dict.fromkeys(filter(None, (_text(item, *keys, unescape=unescape) for item in value)))
        )
    if isinstance(value, dict):
        return next(filter(None, (_text(value.get(key), unescape=unescape) for key in (*keys, "@value"))), "")
    return (html.unescape(cell_text(value)) if unescape else cell_text(value)).strip()


def review_day(value: object, order: DateOrder | None = None) -> date | None:
    # One publisher's odd date is no reason to refuse a whole feed.
    with suppress(InvalidArgumentError):
        return cell_date(_text(value), order)
    return None
