"""Catches a stance model whose labels name the wrong outputs, before it accuses anyone."""

from claimsieve.errors import FailedPreconditionError
from claimsieve.stances import as_probabilities
from claimsieve.types import Pair
from claimsieve_stance.classifier import Classifier

_CLAIM = "The mayor has resigned."
_KNOWN = (
    Pair("It is confirmed: the mayor resigned this morning.", _CLAIM),
    Pair("That story is false. The mayor has not resigned.", _CLAIM),
    Pair("Has the mayor resigned? Nobody knows yet.", _CLAIM),
)


async def check_labels(classifier: Classifier) -> None:
    """Compares the pairs with each other, so that a weak model with the right labels still passes."""
    agreeing, denying, asking = (
        as_probabilities(score.probabilities) for score in await classifier.score(_KNOWN)
    )
    if agreeing.agree <= max(denying.agree, asking.agree) or denying.disagree <= max(
        agreeing.disagree, asking.disagree
    ):
        recipe = classifier.model.recipe
        raise FailedPreconditionError(
            f"model {recipe.name!r} gets known pairs wrong. Are its labels "
            f"({', '.join(recipe.manifest.labels)}) in the order of its outputs?"
        )
