"""Reads fact-checkers' ratings. Anything but a plain false or true is unclear, "mostly false" included."""

import re
from collections.abc import Iterable
from enum import StrEnum, auto

from claimsieve.types import FactCheck


class Rating(StrEnum):
    FALSE = auto()
    TRUE = auto()
    UNCLEAR = auto()


_WORDS = {
    Rating.FALSE: "false, fake, fake news, untrue, not true, incorrect, wrong, inaccurate, fabricated, hoax, "
    "bogus, debunked, refuted, refutes, myth, pants on fire, pants fire, four pinocchios, 4 pinocchios, "
    "false claim, false information, completely false, totally false, falso, faux, falsch",
    Rating.TRUE: "true, mostly true, correct, mostly correct, accurate, mostly accurate, real, verified, "
    "supported, supports, confirmed, legit, correct attribution, geppetto checkmark, verdadero, verdadeiro, "
    "vrai, wahr",
}
_RATINGS = {word: rating for rating, words in _WORDS.items() for word in words.split(", ")}
# Some publishers explain after the rating: "False. The photo is from 2015."
_EXPLANATION = re.compile(r"[.:!]\s|\s[-–—]\s")
_LEAD_IN = re.compile(r"^(?:(?:this|that|it|the claim|this claim) is|it s|that s) ")


def read_rating(text: str) -> Rating:
    first, *rest = _EXPLANATION.split(text.casefold())
    rating = _plain(first)
    # "False: the claim. True: the photo."
    if "?" in first or any(_plain(part) not in (rating, Rating.UNCLEAR) for part in rest):
        return Rating.UNCLEAR
    return rating


def overall_rating(checks: Iterable[FactCheck]) -> Rating | None:
    """None if no check has a rating; unclear if they differ."""
    ratings = {read_rating(check.rating) for check in checks if check.rating.strip()}
    return Rating.UNCLEAR if len(ratings) > 1 else next(iter(ratings), None)


def _plain(text: str) -> Rating:
    return _RATINGS.get(_LEAD_IN.sub("", " ".join(re.findall(r"[^\W_]+|[/%]", text))), Rating.UNCLEAR)
