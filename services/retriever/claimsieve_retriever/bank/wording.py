"""Tells a claim from the forms that fact-checks' headlines take. It goes by grammar, not by what is true.

Whoever agrees with "No, X did not happen" is a debunker, and nobody agrees with a question. That "a video
shows X" is often true even where X is not.
"""

import re

_QUOTES = "\"'“”‘’«»()[] \t\r\n"
_MEDIUM = (
    r"(?:video|clip|footage|photo(?:graph)?|picture|image|screen ?shot|meme|post|tweet|article|message|"
    r"graphic|chart|map|gif|animation|cartoon|poster|advert|ad|list|x-ray|recording|website|blog|e-?mail|headline|rumou?r|user)s?"
)
_CONVEYS = (
    r"(?:show|claim|say|state|depict|allege|suggest|purport|captur|document|report|assert|quot|warn)"
    r"(?:e?s|e|e?d|ing)?|said|(?:has|have) been (?:shared|viewed|circulating)"
)
_FORMS = {
    "a question": (
        r"\?[!?]*$",
        r"^(?:did|does|is|are|was|were|has|have|could|should|would)(?:n[’']t)? ",
    ),
    "a correction": (
        r"^(?:no|nope)\s*[,:!.–—] ",
        r"^(?:fact[- ]?check(?:ed)?|false|fake|misleading|debunk(?:ed|ing)?|correction|fact)\s*(?::|[-–—|] )",
        r"^(?:it(?: is|[’']s) (?:not true|false|untrue|a myth)|it isn[’']t true) that\b",
        r"^(?:there(?: is|[’']s) )?no (?:\w+ )?(?:evidence|proof)\b",
        r"^(?:contrary to|despite) (?:\w+ ){0,3}(?:claims?|rumou?rs?|posts|belief)\b",
        r"\b(?:falsely|wrongly|misleadingly) (?:claim|say|said|suggest|state|link|attribut|shared)",
        r"^(?:the )?(?:claim|rumou?r)s? that\b.*\b(?:is|are|was|were) (?:false|untrue|not true|baseless)\b",
        r"\b(?:has|have) been debunked\b",
    ),
    "a bare link": (r"^(?:https?://|www\.)\S+$",),
    "a report": (
        r"^(?:says|said|claims|claimed|quotes|alleges|shows|claim:)\s",
        rf"^(?:(?:an?|the|this|these|some|several|multiple) )?(?:[\w-]+ ){{0,3}}?{_MEDIUM}"
        rf"(?: (?:shared|posted|circulating|circulated|published|taken|filmed|on|of|from) [^.,]{{1,60}}?)?"
        rf" (?:\w+ly |appears? to )?(?:{_CONVEYS})\b",
        r"^(?:(?:an?|the|this|these) )?(?:viral )?(?:video|footage|photo(?:graph)?|picture|image)s? of\b",
    ),
}
_PATTERNS = {form: re.compile("|".join(patterns), re.IGNORECASE) for form, patterns in _FORMS.items()}


def unfit_form(claim: str) -> str:
    """What the claim reads as, or nothing for a plain statement."""
    text = " ".join(claim.strip(_QUOTES).split())
    return next((form for form, pattern in _PATTERNS.items() if pattern.search(text)), "")
