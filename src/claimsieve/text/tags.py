"""Turns hashtags and mentions into the words that they are made of."""

import re

from claimsieve.text.lexicon import segment, zipf

# A possessive makes the name part of the sentence: "@BillGates's plan".
_ADDRESSEES = re.compile(r"(?:\s*(?:RT\s+)?@\w++(?:@[\w-]++\.[\w.-]++)?+(?!['’@!$]\w)[:,]?)+")
_TAG = re.compile(r"(?:(?<!\w)@|#)(\w+)((?:#\w+)*)")
_CAMEL_BOUNDARY = re.compile(
    r"_+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z])(?![A-Z]s(?![a-z]))|(?<=[A-Za-z]{4})(?=[0-9])"
)
_PLACEHOLDER = "@user"
# A word or name this common is left whole, whatever its capitals: "iPhone", "mRNA", "McCain".
_WHOLE_WORD_ZIPF = 3.0
_EVERYDAY_ZIPF = 4.5
_LONGEST_SEGMENTED = 60


def drop_addressees(text: str) -> str:
    """Removes the opening "RT @name:" and reply mentions, which the platform wrote."""
    addressees = _ADDRESSEES.match(text)
    return text[addressees.end() :] if addressees else text


def spell_out_tags(token: str) -> str:
    return _TAG.sub(_spell_out, token)


def _spell_out(tag: re.Match[str]) -> str:
    if tag[0].lower() == _PLACEHOLDER:
        return "someone" if tag.string.startswith(("'s", "’s"), tag.end()) else ""
    if tag[1].isdigit():
        return tag[0]
    glued = tag.start() > 0 and tag.string[tag.start() - 1] not in "([\"'“‘"
    words = [word for name in tag[0][1:].split("#") for word in _words(name)]
    return " " * glued + " ".join(words)


def _words(name: str) -> list[str]:
    if zipf(name) >= _WHOLE_WORD_ZIPF:
        return [name]
    parts: list[str] = []
    for part in filter(None, _CAMEL_BOUNDARY.split(name)):
        parts[-1:] = _mend(parts[-1], part) if parts else [part]
    return [word for part in parts for word in _unglue(part)]


def _mend(left: str, right: str) -> list[str]:
    """Capitals mislead in "mRNA" and "CDCgov", so the dictionary has the last word."""
    if len(left) == 1 and left.islower() and zipf(left + right) >= _WHOLE_WORD_ZIPF:
        return [left + right]
    if left.isupper() and right.istitle() and zipf(right) < _WHOLE_WORD_ZIPF:
        moved = [left + right[0], right[1:]]
        if min(map(zipf, moved)) >= _WHOLE_WORD_ZIPF:
            return moved
    return [left, right]


def _unglue(part: str) -> list[str]:
    if not part.isascii() or not 4 < len(part) <= _LONGEST_SEGMENTED or zipf(part) >= _WHOLE_WORD_ZIPF:
        return [part]
    words = segment(part)
    # An unknown name can nearly always be spelled from scraps; real words are longer.
    if words is None or (len(part) <= 3 * len(words) and min(map(zipf, words)) < _EVERYDAY_ZIPF):
        return [part]
    return words
