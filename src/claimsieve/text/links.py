"""What counts as a link. A bare site name such as "cdc.gov" does not: it often names a claim's subject."""

import re

_LINK_CHARACTER = r"[!#-;=?-~À-ɏЀ-ӿ]"
# Closing punctuation belongs to the sentence; a closing ellipsis is the platform's shortening.
_REST = rf"(?:{_LINK_CHARACTER}*[\w/=#-](?<={_LINK_CHARACTER}))?…?"
_ENDING = r"(?:com|org|net|gov|edu|info|int|news)"
_LABEL = r"[a-z0-9-]{1,63}"

LINK = re.compile(
    rf"(?:(?i:https?://|pic\.twitter\.com/)"
    # Glued to a word, "www." needs a known ending to tell it from "awww.so.cute".
    rf"|(?i:www\.{_LABEL}\.{_ENDING}\b|\bwww\.{_LABEL}\.[a-z]{{2}})"
    rf"|(?<![\w@-])(?:{_LABEL}\.){{1,4}}(?:{_ENDING}/|[a-z]{{2}}/(?=[a-z]{{0,20}}[A-Z0-9/_-])))"
    rf"{_REST}"
)
_SPELLED_OUT = re.compile(rf"https?://{_REST}")


def remove_links(text: str) -> str:
    # Nearly all links have a scheme, and a pattern with a fixed opening is found many times faster.
    if "://" in text:
        text = _SPELLED_OUT.sub(" ", text)
    if "/" in text or "www." in text.lower():
        text = LINK.sub(" ", text)
    return text
