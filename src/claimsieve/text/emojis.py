"""Writes emoji as their names in brackets, because the models' vocabularies barely know them."""

import re
import unicodedata
from functools import cache
from itertools import pairwise

# Leaves out the emoji that are really text, such as "©", "‼" and boxed letters.
_PICTURE = (
    "[\u2194-\u21aa\u231a-\u23ff\u25aa-\u27bf\u2934\u2935\u2b05-\u2b55"
    "\U0001f004\U0001f0cf\U0001f18e-\U0001faff]"
)
_MODIFIERS = "[\ufe0e\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]*"
_EMOJI = re.compile(
    f"({_PICTURE}(?:(?<=[\U0001f1e6-\U0001f1ff])[\U0001f1e6-\U0001f1ff])?"
    f"{_MODIFIERS}(?:\u200d{_PICTURE}{_MODIFIERS}){{0,4}})"
)
_STYLE = dict.fromkeys([0xFE0E, 0xFE0F, *range(0x1F3FB, 0x1F400)])
_ONE_WORD = re.compile(r"\s?[\w'’]+\s?")
_BRACKETED = re.compile(r"\(([^()]{2,80})\)")
# A row of emoji sets a mood, and its first few say which.
_MOST_IN_A_ROW = 3


@cache
def emoji_names() -> dict[str, str]:
    import emoji

    return {
        symbol.translate(_STYLE): " ".join(
            re.sub(r"[_:()]", " ", unicodedata.normalize("NFKC", data["en"])).split()
        )
        for symbol, data in emoji.EMOJI_DATA.items()
        if "skin_tone" not in data["en"]
    }


@cache
def _known_names() -> frozenset[str]:
    return frozenset(emoji_names().values())


def name_emoji(text: str) -> str:
    if text.isascii() or not _EMOJI.search(text):
        return text
    return "\n".join(map(_name_in_line, text.split("\n")))


def without_emoji_names(cleaned: str) -> str:
    if "(" not in cleaned:
        return cleaned
    return _BRACKETED.sub(lambda match: " " if match[1] in _known_names() else match[0], cleaned)


def _name_in_line(line: str) -> str:
    opening, *rest = _EMOJI.split(line)
    symbols, following = rest[::2], rest[1::2]
    names = [_name(symbol) for symbol in symbols]
    # An emoji on both sides of a single word is punctuation. It is named once, after the sentence.
    separators = dict.fromkeys(
        name
        for (name, next_name), between in zip(pairwise(names), following, strict=False)
        if name and name == next_name and _ONE_WORD.fullmatch(between)
    )
    parts = [opening]
    row: list[str] = []
    for symbol, name, after in zip(symbols, names, following, strict=True):
        if name is None:
            parts.append(symbol.translate(_STYLE))
        elif name in separators:
            parts.append(" ")
        elif name not in row and len(row) < _MOST_IN_A_ROW:
            row.append(name)
            parts.append(f" ({name})")
        if after.strip():
            row = []
            if name and after[0] not in " .,;:!?)\"'”’":
                parts.append(" ")
        parts.append(after)
    parts.extend(f" ({name})" for name in list(separators)[:_MOST_IN_A_ROW])
    return "".join(parts)


def _name(symbol: str) -> str | None:
    plain = symbol.translate(_STYLE)
    return emoji_names().get(plain) or emoji_names().get(plain[:1])
