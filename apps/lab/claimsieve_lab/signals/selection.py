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
from claimsieve.models.recipe import PAIRS, Calibration
from claimsieve.models.runtime import Floats, softmax
from claimsieve_lab.signals.fitting import LINEAR, NETWORKS, Fitter
from claimsieve_lab.signals.task import Labels, Task
from claimsieve_stance.signals.methods import DEFINITIONS, NEAREST
from claimsieve_stance.signals.signal import MEAN, VOTE, combine, overall

log = logging.getLogger(__name__)

METHODS = (DEFINITIONS, NEAREST, *LINEAR, *NETWORKS)
COMBINED = (VOTE, MEAN)

# Each fold costs a network a whole training, so with one the folds stop once this many posts are scored.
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
    groups = {"tfidf": LINEAR, VOTE: (), MEAN: ()} | {method: (method,) for method in METHODS}
    for name in asked:
        if name not in groups:
            raise InvalidArgumentError(f"is {name!r}; use one of {', '.join(groups)}", "--method")
    possible = [method for method in METHODS if not _lack(method, task)]
    methods = list(dict.fromkeys(method for name in asked for method in groups[name])) or possible
    for method in methods:
        if needs := _lack(method, task):
            raise InvalidArgumentError(f"{method} needs {needs}", "--method")
    for name in COMBINED:
        if name in asked and len(set(map(_kind, methods))) < _VOTERS:
            raise InvalidArgumentError(f"{name} needs three kinds of method to combine", "--method")
    return methods


def _kind(method: str) -> str:
    """Models on the same n-grams, or on the same base, would only vote alike."""
    return "network" if method in NETWORKS else method.partition("-")[0]


def _lack(method: str, task: Task) -> str:
    if method in (DEFINITIONS, PAIRS) and not task.narratives:
        return "narratives"
    return "labelled posts" if method != DEFINITIONS and not task.texts else ""


def choose(results: Sequence[Result], asked: Sequence[str]) -> Result:
    named = [result for result in results if result.method in COMBINED and result.method in asked]
    return (named or results)[0]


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
        if set(NETWORKS) & set(methods) and len(rows) >= _ENOUGH_POSTS:
            break
    if not rows:
        raise InvalidArgumentError(
            "has no post that could be held out, since all are copies of each other", "--input"
        )
    held = task.part(rows)
    logits = {method: np.concatenate([part[method] for part in parts]) for method in methods}

    def scored(name: str, members: dict[str, Calibration]) -> Result:
        return score(name, members, held, answers(name, members, logits))

    results = []
    for method in methods:
        temperature = _temperature(logits[method], held)
        biases = [(0, 0, caution) for caution in _CAUTIONS] if task.narratives else [()]
        tried = (scored(method, {method: Calibration(temperature=temperature, bias=bias)}) for bias in biases)
        results.append(max(tried, key=lambda result: result.merit))
    results.sort(key=lambda result: (-result.merit, result.method not in LINEAR, result.method != NEAREST))
    best_of_kind = {_kind(result.method): result for result in reversed(results)}
    voters = sorted(best_of_kind.values(), key=results.index)[:_VOTERS]
    if len(voters) == _VOTERS:
        members = {method: item for result in voters for method, item in result.members.items()}
        results += [scored(name, members) for name in COMBINED]
    return sorted(results, key=lambda result: -result.merit)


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
