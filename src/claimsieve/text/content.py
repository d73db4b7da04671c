"""Tells posts that could state something from those that would match anything."""

import re
from itertools import islice

from claimsieve import limits
from claimsieve.text.emojis import without_emoji_names
from claimsieve.types import Post

_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")
# Thai and Lao, Burmese, Khmer, kana and Han: scripts written without spaces.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_UNSPACED_PHRASE = re.compile(f"[{UNSPACED}]{{2}}")
# One long word can carry a claim ("plandemic"); one short word is a reaction.
_SHORTEST_LONE_WORD = 8


def has_content(cleaned: str) -> bool:
    text = without_emoji_names(cleaned)
    words = [match[0] for match in islice(_WORD.finditer(text), 2)]
    if len(words) != 1:
        return bool(words)
    # Letters held down, as in "loooooool" or "hahahaha", do not make a word longer.
    is_long = len(words[0]) >= _SHORTEST_LONE_WORD and len(set(words[0].lower())) > 4
    return is_long or bool(_UNSPACED_PHRASE.search(text))


def own_text(post: Post) -> str:
    return (
        "\n\n".join([post.text, *(extra.text for extra in post.extra)])[: limits.POST_CHARS]
        if post.extra
        else post.text
    )
