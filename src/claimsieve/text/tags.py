"""Turns hashtags and mentions into the words that they are made of."""

import re

from claimsieve.text.lexicon import segment, zipf

# A possessive makes the name part of the sentence: "@BillGates's plan".
_ADDRESSEES = re.compile(r"(?:\s*(?:RT\s+)?@\w++(?:@[\w.-]++)?+(?!['’@!$]\w)[:,]?)+")
_TAG = re.compile(r"(?:(?<!\w)@|#)(\w+)((?:#\w+)*)")
_CAMEL_BOUNDARY = re.compile(
    r"_+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z])(?![A-Z]s(?![a-z]))|(?<=[A-Za-z]{4})(?=[0-9])"
)
_PLACEHOLDER = "@user"
# A word or name this common is left whole, whatever its capitals: "iPhone", "mRNA", "McCain".
_WHOLE_WORD_ZIPF = 3.0
_LONGEST_SEGMENTED = 60


def drop_addressees(text: str) -> str:
    """Removes the opening "RT @name:" and reply mentions, which the platform wrote."""
    addressees = _ADDRESSEES.match(text)
    return text[addressees.end() :] if addressees else text


def spell_out_tags(token: str) -> str:
    return _TAG.sub(_spell_out, token)


def _spell_out(tag: re.Match[str]) -> str:
    if tag[0].lower() == _PLACEHOLDER:
        return ""
    if tag[1].isdigit():
        return tag[0]
    glued = tag.start() > 0 and tag.string[tag.start() - 1] not in "([\"'“‘"
    words = [word for name in tag[0][1:].split("#") for word in _words(name)]
    return " " * glued + " ".join(words)


def _words(name: str) -> list[str]:
    if zipf(name) >= _WHOLE_WORD_ZIPF:
        return [name]
    return [word for part in _CAMEL_BOUNDARY.split(name) if part for word in _unglue(part)]


def _unglue(part: str) -> list[str]:
    if not part.isascii() or not 4 < len(part) <= _LONGEST_SEGMENTED or zipf(part) >= _WHOLE_WORD_ZIPF:
        return [part]
    words = segment(part)
    # An unknown name can nearly always be spelled from scraps; real words are longer.
    if words is None or len(part) < 2.5 * len(words):
        return [part]
    return words
