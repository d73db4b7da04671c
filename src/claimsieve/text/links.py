"""What counts as a link. A bare site name such as "cdc.gov" does not: it often names a claim's subject."""

import re

_LINK_CHARACTER = r"[!#-;=?-~À-ɏЀ-ӿ]"
# Closing punctuation belongs to the sentence; a closing ellipsis is the platform's shortening.
_REST = rf"(?:{_LINK_CHARACTER}*[\w/=#-](?<={_LINK_CHARACTER}))?(?:…|\.\.\.)?"
_ENDING = r"(?:com|org|net|gov|edu|info|int|news)"
_LABEL = r"[a-z0-9-]{1,63}"

# Glued to a word, "www." needs a known ending to tell it from "awww.so.cute".
_MARKED = rf"(?i:https?://|pic\.twitter\.com/|www\.{_LABEL}\.{_ENDING}\b|\bwww\.{_LABEL}\.[a-z]{{2}})"
# A two-letter ending needs a path that is no plain word, to tell "bit.ly/3aB" from "ok.he/she".
_BARE = rf"(?<![\w@-])(?:{_LABEL}\.){{1,4}}(?:{_ENDING}/|[a-z]{{2}}/(?=[a-z]{{0,20}}[A-Z0-9/_-]))"

LINK = re.compile(f"(?:{_MARKED}|{_BARE}){_REST}")
_MARKED_LINK = re.compile(_MARKED + _REST)
_SCHEME_LINK = re.compile(f"https?://{_REST}")


def remove_links(text: str) -> str:
    # Nearly all links have a scheme, and a pattern with a fixed opening is found many times faster.
    if "://" in text:
        text = _SCHEME_LINK.sub(" ", text)
    if "/" in text or "www." in text.lower():
        # Marked links go first, or a word glued to one would pass for part of a bare one's host.
        text = LINK.sub(" ", _MARKED_LINK.sub(" ", text))
    return text
