from itertools import permutations

import pytest

from claimsieve.errors import FailedPreconditionError
from claimsieve.stances import as_probabilities
from claimsieve.types import Probabilities

NLI = {"entailment": 0.5, "neutral": 0.125, "contradiction": 0.375}


@pytest.mark.parametrize("order", list(permutations(NLI)), ids="-".join)
def test_labels_are_read_by_name_in_any_order(order: tuple[str, ...]) -> None:
    assert as_probabilities({label: NLI[label] for label in order}) == Probabilities(0.5, 0.375, 0, 0.125)


def test_neutral_is_discussion_when_the_post_is_on_topic() -> None:
    assert as_probabilities(NLI, on_topic=True) == Probabilities(0.5, 0.375, 0.125, 0)


def test_a_models_own_unrelated_stands_even_on_topic() -> None:
    answer = {"unrelated": 0.4, "discuss": 0.3, "disagree": 0.2, "agree": 0.1}
    assert as_probabilities(answer, on_topic=True) == Probabilities(0.1, 0.2, 0.3, 0.4)


@pytest.mark.parametrize("labels", [("label_0", "label_1"), ("agree", "discuss"), ("agree", "disagree", "x")])
def test_labels_that_are_not_stances_are_refused(labels: tuple[str, ...]) -> None:
    with pytest.raises(FailedPreconditionError, match="are not stances"):
        as_probabilities(dict.fromkeys(labels, 0.5))
