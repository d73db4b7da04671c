"""Cross-validates the methods on the same posts, and chooses among them."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.metrics import matthews_corrcoef
from sklearn.model_selection import StratifiedGroupKFold

from claimsieve.errors import InvalidArgumentError
from claimsieve.models.recipe import Calibration
from claimsieve.models.runtime import Floats, softmax
from claimsieve_lab.signals.fitting import LINEAR, Fitter
from claimsieve_lab.signals.task import Labels, Task
from claimsieve_stance.signals.methods import DEFINITIONS, ENCODER, NEAREST
from claimsieve_stance.signals.signal import overall, vote

log = logging.getLogger(__name__)

VOTE = "vote"
METHODS = (DEFINITIONS, NEAREST, *LINEAR, ENCODER)

# Each fold costs the encoder a whole training, so with it the folds stop once this many posts are scored.
_ENOUGH_POSTS = 200
_VOTERS = 3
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


def expand(asked: Sequence[str], task: Task) -> list[str]:
    """The methods to try. By default all that the task allows."""
    groups = {"tfidf": LINEAR, VOTE: ()} | {method: (method,) for method in METHODS}
    for name in asked:
        if name not in groups:
            raise InvalidArgumentError(f"is {name!r}; use one of {', '.join(groups)}", "--method")
    possible = [method for method in METHODS if (task.narratives if method == DEFINITIONS else task.texts)]
    methods = list(dict.fromkeys(method for name in asked for method in groups[name])) or possible
    if lacking := [method for method in methods if method not in possible]:
        needs = "narratives" if lacking[0] == DEFINITIONS else "labelled posts"
        raise InvalidArgumentError(f"{lacking[0]} needs {needs}", "--method")
    if VOTE in asked and len({method.partition("-")[0] for method in methods}) < _VOTERS:
        raise InvalidArgumentError("vote needs three kinds of method to vote among", "--method")
    return methods


def compare(fitter: Fitter, methods: Sequence[str], folds: int) -> list[Result]:
    """Best first. Of equals, the cheaper to serve."""
    task = fitter.task
    if not task.texts or not folds:
        if len(methods) > 1:
            raise InvalidArgumentError("is 0, so nothing can be compared; name one --method", "--folds")
        return [Result(methods[0], {methods[0]: Calibration()})]
    if folds == 1:
        raise InvalidArgumentError("must be 0, or at least 2", "--folds")
    rows: list[int] = []
    parts: list[dict[str, Floats]] = []
    for number, (train, test) in enumerate(_folds(task, folds, fitter.settings.seed), 1):
        log.info("Fold %d of at most %d: %d posts held out", number, folds, len(test))
        parts.append(fitter.held_out(methods, train, test))
        rows += test
        if ENCODER in methods and len(rows) >= _ENOUGH_POSTS:
            break
    if not rows:
        raise InvalidArgumentError(
            "has no post that could be held out, since all are copies of each other", "--input"
        )
    held = task.part(rows)
    logits = {method: np.concatenate([part[method] for part in parts]) for method in methods}

    def scored(name: str, members: dict[str, Calibration]) -> Result:
        view = vote([softmax(calibration.apply(logits[method])) for method, calibration in members.items()])
        return score(name, members, held, view.argmax(axis=-1))

    results = []
    for method in methods:
        temperature = _temperature(logits[method], held)
        biases = [(0, 0, caution) for caution in _CAUTIONS] if task.narratives else [()]
        tried = (scored(method, {method: Calibration(temperature=temperature, bias=bias)}) for bias in biases)
        results.append(max(tried, key=lambda result: result.merit))
    results.sort(key=lambda result: (-result.merit, result.method not in LINEAR, result.method != NEAREST))
    # Models on the same n-grams would only vote alike.
    best_of_kind = {result.method.partition("-")[0]: result for result in reversed(results)}
    voters = sorted(best_of_kind.values(), key=results.index)[:_VOTERS]
    if len(voters) == _VOTERS:
        results.append(
            scored(VOTE, {method: item for result in voters for method, item in result.members.items()})
        )
    return sorted(results, key=lambda result: -result.merit)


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


def card(name: str, task: Task, results: Sequence[Result], kept: Result) -> str:
    rows = [
        f"| {item.method} | {item.mcc:.3f} | {item.posts:,} |" for item in results if item.mcc is not None
    ]
    table = ["", "| Method | Cross-validated MCC | Posts held out |", "|---|---|---|", *rows] if rows else []
    about = f"By `claimsieve train`, from {len(task.texts):,} labelled posts: {', '.join(kept.members)}."
    return "\n".join([f"# {name}", "", about, *table, ""])


def _folds(task: Task, count: int, seed: int) -> Iterator[tuple[list[int], list[int]]]:
    """Stratified by the post's level and the narrative that sets it. No group is split."""
    strata = overall(task.answers) * task.heads + task.answers.argmin(axis=1)
    count = min(count, len(set(task.groups)), int(np.bincount(strata).max()))
    if count < 2:
        raise InvalidArgumentError(
            "has too few posts or groups to hold any out; add more, or give --folds 0 and one --method",
            "--input",
        )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        splits = list(
            StratifiedGroupKFold(count, shuffle=True, random_state=seed).split(strata, strata, task.groups)
        )
    for train, test in splits:
        # Accounts copy each other, and a copy in training would give a held-out post's label away.
        held = {task.texts[row].casefold() for row in test}
        kept = [row for row in train.tolist() if task.texts[row].casefold() not in held]
        if kept and len(test):
            yield kept, test.tolist()


def _temperature(logits: Floats, task: Task) -> float:
    def cost(power: float) -> float:
        return float(power**2 - log_softmax(logits / np.exp(power), axis=-1)[task.chosen].sum())

    return round(float(np.exp(minimize_scalar(cost, bounds=(-3, 3)).x)), 4)
