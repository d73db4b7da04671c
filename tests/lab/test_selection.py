"""Which networks a comparison of methods goes on training, with stand-ins of a known accuracy."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from claimsieve import Post
from claimsieve_lab.labelled import LabelledPost
from claimsieve_lab.signals.selection import choose, compare
from claimsieve_lab.signals.task import classifier_task
from claimsieve_lab.training.loop import time_left

TASK = classifier_task([LabelledPost(Post(text=f"Post number {n}"), "ab"[n % 2]) for n in range(300)])


class StandIn:
    task, settings = TASK, SimpleNamespace(seed=0)

    def __init__(self, accuracies):
        random, self.trainings = np.random.default_rng(0), Counter()
        self.logits = {
            method: np.where(random.random((300, 1, 1)) < accuracy, TASK.chosen, ~TASK.chosen).astype(
                np.float32
            )
            for method, accuracy in accuracies.items()
        }

    def held_out(self, methods, train, test, later=0):
        self.trainings.update(methods)
        return {method: self.logits[method][test] for method in methods}


@pytest.mark.parametrize(
    ("cheap", "network", "race", "trainings", "kept"),
    [
        (1.0, 1.0, True, 0, "words-svm"),
        (0.9, 0.6, True, 1, "words-svm"),
        (0.7, 0.98, True, 2, "encoder"),
        (0.9, 0.6, False, 4, "words-svm"),
    ],
)
def test_a_network_is_trained_only_while_its_place_is_open(cheap, network, race, trainings, kept):
    fitter = StandIn({"words-svm": cheap, "encoder": network})
    results = compare(fitter, list(fitter.logits), 5, race=race)
    assert (fitter.trainings["encoder"], choose(results, []).method) == (trainings, kept)
    assert {result.method: result.posts for result in results}["encoder"] == 60 * trainings


def test_a_network_that_helps_only_as_a_voter_is_kept():
    fitter = StandIn({"words-svm": 0.8, "nearest": 0.8, "encoder": 0.78})
    assert "encoder" in choose(compare(fitter, list(fitter.logits), 5, race=True), []).members


@pytest.mark.parametrize(
    ("own", "later", "ending"),
    [(0, 0, ""), (61, 0, "; about 2 min left"), (60, 600, "; up to about 11 min left in all")],
)
def test_progress_shows_the_time_left(own, later, ending):
    assert time_left(own, later) == ending
