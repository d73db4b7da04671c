"""Removes formatting. The stance model reads anything wrapped around a sentence as scare quotes."""

import re

_INLINE_TAGS = "a|b|i|u|s|em|strong|span|font|mark|small|sub|sup|code|img"
_BLOCK_TAGS = "p|br|div|li|ul|ol|h[1-6]"
# Only real attributes: "<a vaccine did this>" is text.
_ATTRIBUTES = r"""(?:\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))*+\s*/?"""
_TAG = re.compile(rf"</?(?:{_INLINE_TAGS}|({_BLOCK_TAGS})){_ATTRIBUTES}>", re.IGNORECASE)
# Not inside a word, where the stars stand in for letters.
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3})(?=[^\s*])([^*\n]++)(?<=\S)\1(?![\w*])")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;]{0,32}m")


def remove_markup(text: str) -> str:
    if "<" in text:
        text = _TAG.sub(lambda tag: "\n" if tag[1] else "", text)
    if "*" in text:
        text = _EMPHASIS.sub(r"\2", text)
    return _TERMINAL_COLOUR.sub("", text) if "\x1b" in text else text
