"""Finds the claims that a fact-checker rated false, but whose text is not the false claim.

Publishers put their verdict ("The mayor did not resign"), a caption or a topic in the claim's field. These
checks are stricter than those in wording.py, because no operator has chosen the words.
"""

import re

from claimsieve.text.copies import count_negations
from claimsieve.text.scripts import SPACED_WORD, UNSPACED_LETTER
from claimsieve.text.stems import terms
from claimsieve.text.stop_words import content_terms
from claimsieve.types import Entry
from claimsieve_retriever.bank.wording import DOCUMENT, FORGED, MEDIUM, language_of_claim, unfit_form

_ARTICLE = r"(?:(?:an?|the|this|these|some|several|multiple) )"
_PICTURE = r"(?:video|clip|footage|photo(?:graph)?|picture|image|screen ?shot|audio)s?"
_UNNAMED_SUBJECT = "a quotation that does not name its subject"
# What follows "I think" is about something else than the speaker.
_OPINION = r"I (?:do not |don['’]t )?(?:think|believe|know|mean)\b"
# The first sentence has "I" or "my", before any words that it quotes from somebody else.
_ABOUT_THE_SPEAKER = re.compile(
    rf"(?:(?!\b(?:said|says|told|wrote|tweeted)\b)[^.:])*?\b(?!{_OPINION})(?:I(?= |['’])|my\b|me\b)"
)
# A word that cannot be a clause's verb, as far as its spelling shows, and that opens no quotation.
_NO_VERB = (
    r"(?!(?:is|are|was|were|has|have|had|will|would|can|could|do|does|did|said|says)\b|\w+ed (?!by|to))"
    r"[^\s\"“]+"
)
_FORMS = {
    "a correction": (
        rf"^{_ARTICLE}?(?:{FORGED}|old|unrelated)(?: [\w-]+){{0,2}} (?:{MEDIUM}|{DOCUMENT})\b",
        rf"^{_ARTICLE}?(?:[\w-]+ ){{0,2}}(?:{MEDIUM}|{DOCUMENT})\b[^.\"“]{{0,120}} (?:is|are) {FORGED}\.?$",
        r"\bfalse (?:claims?|reports?)\b|^false (?!positive|negative|flag)",
        rf"\b{DOCUMENT} that\b.* (?:is|are) {FORGED}\.?$|\b(?:is|are) (?:not true|untrue)\.?$",
    ),
    "a report": (
        # Its subject is a picture or a post: "A photo where ...", "A viral WhatsApp message listing ...".
        rf"^{_ARTICLE}?(?:[\w-]+ ){{0,2}}?(?:{_PICTURE}|(?-i:posts?|Posts|[Mm]essages?|[Pp]ublications?))\b"
        r"(?!-| gam| call| conferenc)",
        rf"^{_ARTICLE}(?:[\w-]+ )?(?:{MEDIUM}|{DOCUMENT}|graphs?) (?:\(|(?:where|in which)\b)",
        rf"^{_ARTICLE}?(?:\w+ ){{1,2}}of (?:\w+ )?{_PICTURE}\b",
        r"\bcaptions?\b",
        # It only passes on what its subject says: "A leaflet stating ...", "A man claims ...".
        rf"^(?:{_NO_VERB} ){{1,20}}?(?<! by )(?<! for )(?:claim|stat|say|indicat|alleg|assert|announc)ing\b",
        rf"^an? (?:{_NO_VERB} ){{1,10}}?(?:claims|says|states|alleges)\b",
        # A noun with a clause that describes it, and no verb of its own: "A graph that links ...".
        rf"^an? (?:[\w-]+ that|(?:{_NO_VERB} ){{1,8}}?(?:where|in which))\b",
        # It points at something that only the fact-check shows: "This is a market in China".
        r"^(?:this is|these are|in (?:this|these))\b",
        rf"\b(?:this|these|viral) (?:[\w-]+ )?(?:{MEDIUM}|link)\b",
        # The fact-checker's voice: it names the claim as a claim, doubts it, or tells how it spread.
        r"(?:^|\b(?:an?|the|\w+['’]s) )claims?\b",
        rf"^{_ARTICLE}?(?:supposed|alleged)\b|\bpurport(?:s|ing)?\b|^{_ARTICLE}?purported\b",
        r"^(?:\S+ ){0,3}(?:on |via )(?:social media|whatsapp)\b|^(?:\S+ ){0,3}\w+s claiming\b",
        r"\b(?:been|being|is|are) shared\b|\b(?:shared|viewed) (?:\w+ ){0,3}times\b",
        r"\bcirculat(?:es?|ed) (?:on|via|online)\b|\b(?:circulating|being circulated)\b",
        r"(?<! is)(?<! was)(?<! are)(?<! were) (?:supposed|alleged|purported)ly (?:from|\w+e[dn] by)\b",
        r"\b(?:is|are|was|went|goes|gone) viral\b|, viral (?:on|in|during)\b",
    ),
    "a fragment": (
        rf"^{_ARTICLE}?(?:\w+ ){{0,2}}(?:claims|allegations|rumou?rs|myths) (?:about|on|regarding)\b",
        # It names a text and has no verb: "Map of the spread of the virus".
        rf"^{_ARTICLE}?(?:\w+ ){{0,2}}(?:{MEDIUM}|{DOCUMENT}) (?:about|of|on|from|by)(?: {_NO_VERB})+$",
    ),
    # "I never raised taxes" is false only in one person's mouth.
    _UNNAMED_SUBJECT: (rf"^(?!{_OPINION})(?:I|my|he|she|his|her)(?:['’]\w+)? (?-i:[a-z])",),
}
_PATTERNS = {form: re.compile("|".join(patterns), re.IGNORECASE) for form, patterns in _FORMS.items()}
# The main clause says that something did not happen. "Pat said that ..." is not matched.
_DENIED_EVENT = re.compile(
    r"(?:(?!(?:that|who|which|said|says|claimed|because|if|and|but)\b)[^\s\"“:]+ ){1,10}?"
    r"(?:did|has|have)(?: not|n['’]t| never) (?:been )?(?P<verb>\w+)"
)
_MENTIONS_CLAIM = re.compile(r"\b(?:falsely|wrongly|claims?|claimed)\b", re.IGNORECASE)
# The "No" in "No, the mayor did resign" denies nothing in the clause after it.
_ANSWER = re.compile(r"^\w{2,4}[,:!] ")
_FEWEST_WORDS = 3
_LETTERS_A_WORD = 1.5


def unfit_review(entry: Entry) -> str:
    """What a rated entry's claim reads as, or nothing if it can be the false claim."""
    checks = [check for check in entry.fact_checks if check.rating]
    if not checks or "claim" in entry.edited_fields:
        return ""
    text = " ".join(entry.claim.split())
    language = language_of_claim(entry.claim, entry.language)
    if _is_fragment(text):
        return "a fragment"
    for form, pattern in _PATTERNS.items():
        if language == "en" and pattern.search(text.lstrip('"“')):
            return form
    # If a lead-in was taken off, the words are the claimant's.
    if all(check.wording.strip() not in ("", entry.claim) for check in checks):
        return _UNNAMED_SUBJECT if language == "en" and _ABOUT_THE_SPEAKER.match(text) else ""
    stated = (check.title for check in checks if check.title and unfit_form(check.title) != "a question")
    titles = [_ANSWER.sub("", title) for title in stated]
    if any(_denies_alike(text, title, language) for title in titles):
        return "a denial, like its fact-check's title"
    denied = _DENIED_EVENT.match(text)
    if denied and not any(_affirms(title, denied["verb"]) for title in titles):
        return "a denial, which may be the fact-checker's own"
    return ""


def _is_fragment(text: str) -> bool:
    """Two words make a statement only with a full stop, as in "Vaccines kill."."""
    words = len(SPACED_WORD.findall(text)) + len(UNSPACED_LETTER.findall(text)) / _LETTERS_A_WORD
    return words + text.endswith((".", "!", "。", "।")) < _FEWEST_WORDS


def _denies_alike(claim: str, title: str, language: str) -> bool:
    """A title states the truth, so a claim that denies the same thing is the verdict and not the myth."""
    if _MENTIONS_CLAIM.search(title) or not (
        count_negations(claim, language) and count_negations(title, language)
    ):
        return False
    own, titles = (set(content_terms(text.casefold(), [language])) for text in (claim, title))
    return 2 * len(own & titles) >= min(len(own), len(titles))


def _affirms(title: str, verb: str) -> bool:
    """Whether the title says that the event did happen."""
    return bool({*terms(verb), "did"} & set(terms(title.casefold()))) and not count_negations(title, "en")
