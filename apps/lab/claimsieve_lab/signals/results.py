"""Scores and ranks the methods, alone and combined, from their logits for held-out posts."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.metrics import matthews_corrcoef

from claimsieve.models.recipe import Calibration
from claimsieve.models.runtime import Floats, softmax
from claimsieve_lab.signals.fitting import LINEAR, NETWORKS
from claimsieve_lab.signals.task import Labels, Task
from claimsieve_stance.signals.methods import NEAREST
from claimsieve_stance.signals.signal import MEAN, VOTE, combine, overall

COMBINED = (VOTE, MEAN)
VOTERS = 3
_RESAMPLES = 100
# What may be added to the logit of `neither`, the least first. Any one narrative's false alarm raises the
# post's level, and weights that make rare labels count make those likelier.
_CAUTIONS = (0, 0.5, -0.5, 1, -1, 1.5, 2, -2, 3, 4)


@dataclass(frozen=True, slots=True)
class Result:
    method: str
    members: dict[str, Calibration]
    mcc: float | None = None
    """Of the label, or of the post's level over its narratives. None if nothing was held out."""
    narrative_mcc: float | None = None
    """The mean over the narratives."""
    accuracy: float | None = None
    posts: int = 0

    @property
    def merit(self) -> float:
        return (self.mcc or 0) + (self.narrative_mcc or 0)


def kind(method: str) -> str:
    """Models on the same n-grams, or on the same base, would only vote alike."""
    return "network" if method in NETWORKS else method.partition("-")[0]


def ranked(logits: dict[str, Floats], held: Task) -> list[Result]:
    """Best first. Of equals, the cheaper to serve."""

    def scored(name: str, members: dict[str, Calibration]) -> Result:
        return score(name, members, held, answers(name, members, logits))

    results = []
    for method in logits:
        temperature = _temperature(logits[method], held)
        biases = [(0, 0, caution) for caution in _CAUTIONS] if held.narratives else [()]
        tried = (scored(method, {method: Calibration(temperature=temperature, bias=bias)}) for bias in biases)
        results.append(max(tried, key=lambda result: result.merit))
    results.sort(key=lambda result: (-result.merit, result.method not in LINEAR, result.method != NEAREST))
    best_of_kind = {kind(result.method): result for result in reversed(results)}
    voters = sorted(best_of_kind.values(), key=results.index)[:VOTERS]
    if len(voters) == VOTERS:
        members = {method: item for result in voters for method, item in result.members.items()}
        results += [scored(name, members) for name in COMBINED]
    return sorted(results, key=lambda result: -result.merit)


def gains(method: str, logits: dict[str, Floats], held: Task) -> list[float]:
    """What the best result gains by having the method, alone or as a voter, on resamples of the posts."""
    results = ranked(logits, held)
    with_it = next(result for result in results if method in result.members)
    without = ranked({name: values for name, values in logits.items() if name != method}, held)[0]
    better, worse = (answers(result.method, result.members, logits) for result in (with_it, without))
    found = []
    for rows in np.random.default_rng(0).integers(len(better), size=(_RESAMPLES, len(better))):
        part = held.part(rows.tolist())
        found.append(score("", {}, part, better[rows]).merit - score("", {}, part, worse[rows]).merit)
    return found


def answers(name: str, members: dict[str, Calibration], logits: dict[str, Floats]) -> Labels:
    views = [softmax(calibration.apply(logits[method])) for method, calibration in members.items()]
    found: Labels = combine(views, name).argmax(axis=-1)
    return found


def score(name: str, members: dict[str, Calibration], task: Task, answers: Labels) -> Result:
    with warnings.catch_warnings():
        # A narrative that no held-out post has gets 0.
        warnings.simplefilter("ignore")
        each = [matthews_corrcoef(*pair) for pair in zip(task.answers.T, answers.T, strict=True)]
        mcc = matthews_corrcoef(overall(task.answers), overall(answers))
    accuracy = float(np.mean(overall(task.answers) == overall(answers)))
    return Result(
        name, members, float(mcc), float(np.mean(each)) if task.narratives else None, accuracy, len(answers)
    )


def _temperature(logits: Floats, task: Task) -> float:
    def cost(power: float) -> float:
        return float(power**2 - log_softmax(logits / np.exp(power), axis=-1)[task.chosen].sum())

    return round(float(np.exp(minimize_scalar(cost, bounds=(-3, 3)).x)), 4)
