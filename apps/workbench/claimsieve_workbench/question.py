"""What an analyst asks of a pile of posts. A hit meets every part that is given."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from claimsieve import limits
from claimsieve.errors import InvalidArgumentError
from claimsieve.types import Entry, Example, Sentiment, State

FALSE_CLAIM, TRUE_CLAIM = "agrees", "disagrees"

_MARK_CHARS = 3_000


def keyword_groups(lines: Iterable[str]) -> tuple[tuple[str, ...], ...]:
    groups = (tuple(filter(None, map(str.strip, line.replace("|", ",").split(",")))) for line in lines)
    return tuple(filter(None, groups))


def _within_limits(posts: Sequence[Example]) -> tuple[Example, ...]:
    """The latest that fit. They go with every call."""
    latest = [Example(post.id, post.text[:_MARK_CHARS]) for post in posts[::-1][: limits.EXAMPLES]]
    sizes = accumulate(len(post.text) for post in latest)
    return tuple(post for post, size in zip(latest, sizes, strict=True) if size <= limits.GIVEN_CHARS // 5)


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    keywords: tuple[tuple[str, ...], ...] = ()
    """All of the groups, and any word or phrase within a group."""
    sentiment: Sentiment | None = None
    about: str = ""
    """The target of `sentiment`. Without one, it is that of the whole post."""
    agrees_with: tuple[str, ...] = ()
    """Wordings of a false claim."""
    disagrees_with: tuple[str, ...] = ()
    """Wordings of a true one. With both, a post need do only one of the two."""
    entry: Entry | None = None
    """A stored entry instead, matched exactly as it would be if it were published."""
    bank: str = ""
    examples: tuple[Example, ...] = ()
    counter_examples: tuple[Example, ...] = ()
    threshold: float | None = None
    thorough: bool = False
    """Whether to judge every post, however far it is from the claims."""
    sentiment_model: str = ""
    stance_model: str = ""

    def __post_init__(self) -> None:
        if self.about and not self.sentiment:
            raise InvalidArgumentError("needs a sentiment", "about")
        if not (self.keywords or self.sentiment or self.claims):
            raise InvalidArgumentError("nothing to search for: give keywords, a sentiment or a claim")
        for word in (*(word for group in self.keywords for word in group), *filter(None, [self.about])):
            if not any(map(str.isalnum, word)):
                raise InvalidArgumentError(f"{word[:60]!r} has no letter or digit to search for")
        limits.at_most(self.about, limits.ID_CHARS, "about")
        limits.at_most(self.claims, limits.VARIANTS, "claims")
        for claim in self.claims:
            limits.required(claim, limits.CLAIM_CHARS, "claim")
        limits.probability(self.threshold, "threshold")

    @property
    def claims(self) -> tuple[str, ...]:
        return (
            (self.entry.claim, *self.entry.variants) if self.entry else self.agrees_with + self.disagrees_with
        )

    @property
    def by_stance_alone(self) -> bool:
        """To one claim. Only then does a mark say what the post's stance is."""
        return bool(self.claims) and not self.sentiment and not (self.agrees_with and self.disagrees_with)

    @property
    def entries(self) -> tuple[Entry, ...]:
        """The claims as the gateway takes them. An example agrees, so a true claim has none."""
        right, wrong = map(_within_limits, (self.examples, self.counter_examples))
        sides = ((FALSE_CLAIM, self.agrees_with, right), (TRUE_CLAIM, self.disagrees_with, ()))
        return tuple(
            Entry(
                side,
                claims[0],
                claims[1:],
                state=State.ACTIVE,
                examples=examples,
                counter_examples=wrong,
            )
            for side, claims, examples in sides
            if claims
        )

    def __str__(self) -> str:
        false = self.claims if self.entry else self.agrees_with
        stances = [
            f"{verb} with “{claims[0]}”"
            for verb, claims in (("agree", false), ("disagree", self.disagrees_with))
            if claims
        ]
        parts = [" or ".join(stances), *(f"mention {' or '.join(group)}" for group in self.keywords)]
        parts += (
            [f"are {self.sentiment}" + (f" about {self.about}" if self.about else "")]
            if self.sentiment
            else []
        )
        return f"Posts that {' and '.join(filter(None, parts))}"
