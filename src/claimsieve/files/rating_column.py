"""Finds a bank file's ratings by its columns' names and values.

A file with no ratings is taken to list false claims. Ratings that were overlooked would therefore make
true claims active, so a column that only might hold them stops the reading.
"""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from claimsieve.errors import InvalidArgumentError
from claimsieve.files.cells import cell_text
from claimsieve.files.columns import Column, is_unnamed, name_key
from claimsieve.folding import folded
from claimsieve.types import Entry

log = logging.getLogger(__name__)

NO_RATINGS = "none"
"""Given as the rating column, it says that the file has no ratings."""

RATING = Column(
    "rating",
    ("verdict", "textual_rating", "review_rating", "ruling", "veracity"),
    flag="--rating-column",
)
# In order of preference. These hold the ratings only if their values read as such.
_LABELS = tuple(map(name_key, ("label", "claim_label", "gold_label", "truth", "is_true", "status")))
# These are no aliases, since some also mean "category" or "score". The column's values must bear them out.
_FOREIGN_HEADINGS = (
    *("calificación", "clasificación", "veredicto", "classificação", "avaliação", "veredito", "évaluation"),
    *("Bewertung", "Urteil", "verdetto", "valutazione", "ocena", "werdykt", "вердикт", "оценка", "hüküm"),
    *(
        "değerlendirme",
        "تقييم",
        "تصنيف",
        "रेटिंग",
        "निष्कर्ष",
        "penilaian",
        "kesimpulan",
        "评级",
        "評級",
        "查核結果",
    ),
)
_HEADINGS = "|".join(map(name_key, (RATING.name, *RATING.aliases, *_FOREIGN_HEADINGS)))
_RATING_WORD = re.compile(f"(?<![a-z])(?:{_HEADINGS})s?(?![a-z])")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
# These say nothing without their heading: under "is_fake", true means that the claim is false.
_ANSWERS = (
    "0/1 yes/no y/n t/f sí/no sim/não oui/non ja/nein tak/nie да/нет evet/hayır نعم/لا हाँ/नहीं ya/tidak 是/否"
)
_ANSWER_PAIRS = [set(pair.split("/")) for pair in folded(_ANSWERS).split()]
# A spreadsheet writes TRUE and FALSE in its user's language.
_BOOLEANS = set(
    folded(
        "true false verdadero verdadeiro vero falso vrai faux wahr falsch prawda fałsz истина ложь "
        "doğru yanlış benar salah صحيح خطأ सही गलत 真 假"
    ).split()
)
_VALUES_SHOWN = 3


@dataclass(frozen=True, slots=True)
class _Candidate:
    heading: str
    cells: list[str]
    """Those that are filled. A list or an object counts as the values inside it."""
    ratings: list[str]
    """The cells that are among the usual ratings."""
    nested: bool

    @property
    def named_as_rating(self) -> bool:
        return bool(_RATING_WORD.search(folded(_CAMEL_CASE.sub(" ", self.heading))))

    @property
    def certain(self) -> bool:
        if self.nested or not self.ratings:
            return False
        if self.named_as_rating:
            return True
        words = set(map(folded, set(self.ratings)))
        return 2 * len(self.ratings) > len(self.cells) and not words <= _BOOLEANS

    @property
    def possible(self) -> bool:
        answers = set(map(folded, set(self.cells)))
        return bool(self.ratings or answers in _ANSWER_PAIRS or (self.cells and self.named_as_rating))

    def __str__(self) -> str:
        shown = list(dict.fromkeys(self.ratings + self.cells))[:_VALUES_SHOWN]
        column = (
            "a column with no heading" if is_unnamed(self.heading) else f"the column {self.heading[:60]!r}"
        )
        return f"{column} ({', '.join(repr(cell[:40]) for cell in shown)})"


def find_ratings(others: Mapping[str, list[object]], is_rating: Callable[[str], bool]) -> str | None:
    """Which of the columns with no known name holds the ratings, if any. `others` has their filled cells.

    `is_rating` says whether a text is one of the usual ratings.
    """
    candidates = [_candidate(heading, values, is_rating) for heading, values in others.items()]
    label = next((found for key in _LABELS for found in candidates if name_key(found.heading) == key), None)
    possible = [found for found in candidates if found.possible]
    # Beside a column that is named as the ratings, others such as "rating date" or "archived" are no rivals.
    possible = [found for found in possible if found.certain and found.named_as_rating] or possible
    certain = [found for found in possible if found.certain]
    if label and label in possible and not label.nested and certain in ([], [label]):
        return label.heading
    if len(possible) == len(certain) == 1:
        log.warning("Reading the ratings from %s", certain[0])
        return certain[0].heading
    if possible:
        raise InvalidArgumentError(
            f"{' or '.join(map(str, possible))} may hold the claims' ratings. Name the rating column with "
            f"{RATING.flag}, or give {NO_RATINGS!r} there if every claim in the file is false"
        )
    return None


def lacks_ratings(entries: Iterable[Entry]) -> bool:
    """Whether nothing says which of the claims are false, so that all are taken to be."""
    return not any(entry.state or any(check.rating for check in entry.fact_checks) for entry in entries)


def _candidate(heading: str, values: list[object], is_rating: Callable[[str], bool]) -> _Candidate:
    cells = [cell for value in values for cell in _leaves(value) if cell]
    ratings = set(filter(is_rating, set(cells)))
    nested = any(isinstance(value, list | dict) for value in values)
    return _Candidate(heading, cells, [cell for cell in cells if cell in ratings], nested)


def _leaves(value: object) -> Iterator[str]:
    # Not recursive, since a file may nest lists deeper than Python's stack goes.
    pending = [value]
    while pending:
        match pending.pop():
            case dict() as inner:
                pending += inner.values()
            case list() as inner:
                pending += inner
            case leaf:
                yield cell_text(leaf).strip()
