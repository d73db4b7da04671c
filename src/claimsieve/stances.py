"""Reads a classifier's labels as stances. Always by name: NLI models disagree about the order."""

from collections.abc import Iterable, Mapping

from claimsieve.errors import FailedPreconditionError
from claimsieve.types import Probabilities, Stance

NEUTRAL = "neutral"

_STANCES = {str(stance): stance for stance in Stance} | {
    "entailment": Stance.AGREE,
    "contradiction": Stance.DISAGREE,
    NEUTRAL: Stance.UNRELATED,
}


def stance_columns(labels: Iterable[str]) -> list[Stance]:
    labels = list(labels)
    stances = [_STANCES[label] for label in labels if label in _STANCES]
    if len(stances) < len(labels) or not {Stance.AGREE, Stance.DISAGREE} <= set(stances):
        raise FailedPreconditionError(
            f"the labels {', '.join(labels)} are not stances. A stance model needs agree and disagree, or "
            f"entailment and contradiction, and may have only these: {', '.join(_STANCES)}"
        )
    return stances


def as_probabilities(by_label: Mapping[str, float], *, on_topic: bool = False) -> Probabilities:
    """NLI's neutral does not say whether the post is about the claim; `on_topic` does."""
    totals = dict.fromkeys(Stance, 0.0)
    for (label, probability), stance in zip(by_label.items(), stance_columns(by_label), strict=True):
        totals[Stance.DISCUSS if label == NEUTRAL and on_topic else stance] += probability
    return Probabilities(*totals.values())


def most_probable(probabilities: Probabilities) -> Stance:
    return max(Stance, key=probabilities.of)
