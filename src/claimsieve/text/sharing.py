"""Describes a shared link to the models. Serving and training both get the description from here."""

from itertools import islice
from typing import NamedTuple

from claimsieve import limits
from claimsieve.text.cleaning import clean
from claimsieve.text.passages import PASSAGE_CHARS
from claimsieve.text.urls import find_urls, site_and_words
from claimsieve.types import Link, PageRole, Pair


class LinkText(NamedTuple):
    words: str
    """What the preview and the URL's path say of the page, cleaned. Empty for a bare, shortened link."""
    with_site: str
    """The same after the site's name, which tells a fact-check from the story that it checks."""


def read_link(link: Link) -> LinkText:
    site, path = site_and_words(link.url)
    said = (clean(text[: 2 * PASSAGE_CHARS]) for text in (link.title, link.description, path))
    words = " | ".join(filter(None, said)).replace("\n", " ")[:PASSAGE_CHARS]
    return LinkText(words, f"{site}: {words}" if site and words else words)


def link_text(link: Link) -> str:
    return read_link(link).with_site


def known_page_text(role: PageRole, claim: str) -> str:
    """What a page says if an entry lists it, whatever its URL spells."""
    return claim if role is PageRole.APPEARANCE else f"Fact check, false: {claim}"


def cleaned_pair(pair: Pair) -> Pair:
    """Cleaning drops the links in a post, so their words move to `link_text`."""
    urls = dict.fromkeys(url for *_, url in islice(find_urls(pair.post), limits.LINKS))
    links = [clean(pair.link_text), *(link_text(Link(url)) for url in urls)]
    return Pair(
        clean(pair.post),
        clean(pair.claim),
        clean(pair.context),
        shared=clean(pair.shared),
        link_text="\n".join(filter(None, links)),
    )
