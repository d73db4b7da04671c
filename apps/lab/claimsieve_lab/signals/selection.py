"""Cross-validates the methods on the same posts, and chooses among them."""

import logging
import warnings
from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from claimsieve.errors import InvalidArgumentError
from claimsieve.models.recipe import PAIRS, Calibration
from claimsieve.models.runtime import Floats
from claimsieve_lab.signals.fitting import LINEAR, NETWORKS, Fitter
from claimsieve_lab.signals.results import COMBINED, VOTERS, Result, gains, kind, ranked
from claimsieve_lab.signals.task import Task
from claimsieve_stance.signals.methods import DEFINITIONS, NEAREST
from claimsieve_stance.signals.signal import MEAN, VOTE, overall

log = logging.getLogger(__name__)

METHODS = (DEFINITIONS, NEAREST, *LINEAR, *NETWORKS)

# Each fold costs a network a whole training, so with one the folds stop once this many posts are scored.
_ENOUGH_POSTS = 200
# A network must add this much MCC to be worth its minutes of training and its slower serving.
_WORTHWHILE = 0.02
# The shares of resamples in which it does: it is dropped under the first, and has won from the second.
_HOPELESS, _CERTAIN = 0.2, 0.95
# A winner's calibration is fitted on the posts scored so far.
_FEWEST_POSTS = 100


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
        if name in asked and len(set(map(kind, methods))) < VOTERS:
            raise InvalidArgumentError(f"{name} needs three kinds of method to combine", "--method")
    return methods


def _lack(method: str, task: Task) -> str:
    if method in (DEFINITIONS, PAIRS) and not task.narratives:
        return "narratives"
    return "labelled posts" if method != DEFINITIONS and not task.texts else ""


def choose(results: Sequence[Result], asked: Sequence[str]) -> Result:
    named = [result for result in results if result.method in COMBINED and result.method in asked]
    return (named or results)[0]


def compare(fitter: Fitter, methods: Sequence[str], folds: int, *, race: bool = False) -> list[Result]:
    """Best first. With `race`, a network is trained only while its place is open. The dropped come last."""
    task = fitter.task
    if not task.texts or not folds:
        if len(methods) > 1:
            raise InvalidArgumentError("is 0, so nothing can be compared; name one --method", "--folds")
        return [Result(methods[0], {methods[0]: Calibration()})]
    if folds == 1:
        raise InvalidArgumentError("must be 0, or at least 2", "--folds")
    networks = [method for method in methods if method in NETWORKS]
    splits = _planned(task, folds, fitter.settings.seed, stop_early=bool(networks))
    held = task.part([row for _, test in splits for row in test])
    cheap = [method for method in methods if method not in NETWORKS]
    parts = [fitter.held_out(cheap, train, test) for train, test in splits]
    race, dropped = race and bool(cheap), []
    if race and networks:
        best = ranked(_joined(parts, cheap), held)[0]
        if (2 if task.narratives else 1) - best.merit < _WORTHWHILE:
            log.info("Skipping %s, since %s leaves too little to gain", " and ".join(networks), best.method)
            networks, dropped = [], [Result(method, {}) for method in networks]
    for number, (train, test) in enumerate(splits, 1):
        if not networks:
            break
        log.info("Fold %d of at most %d: %d posts held out", number, len(splits), len(test))
        later = sum(len(rows) for rows, _ in splits[number:]) + len(task.texts)
        parts[number - 1] |= fitter.held_out(networks, train, test, later * len(networks))
        if race and number < len(splits):
            logits = _joined(parts[:number], [*cheap, *networks])
            scored = task.part([row for _, rows in splits[:number] for row in rows])
            chances = {method: _chance(method, logits, cheap, scored) for method in networks}
            for method in (method for method, chance in chances.items() if chance < _HOPELESS):
                log.info("Dropping %s, which is unlikely to improve on the others", method)
                dropped += ranked({method: logits.pop(method)}, scored)
                networks.remove(method)
            if len(networks) == 1 and chances[networks[0]] >= _CERTAIN and len(scored.texts) >= _FEWEST_POSTS:
                return [*ranked(logits, scored), *dropped]
    remaining = [method for method in methods if method in cheap or method in networks]
    return [*ranked(_joined(parts, remaining), held), *dropped]


def _chance(network: str, logits: dict[str, Floats], cheap: Sequence[str], scored: Task) -> float:
    """That the network is a worthwhile addition to the cheap methods. Another network must not mask it."""
    beside = {method: logits[method] for method in (*cheap, network)}
    return float(np.mean(np.array(gains(network, beside, scored)) >= _WORTHWHILE))


def _joined(parts: Sequence[dict[str, Floats]], methods: Sequence[str]) -> dict[str, Floats]:
    return {method: np.concatenate([part[method] for part in parts]) for method in methods}


def _planned(task: Task, count: int, seed: int, *, stop_early: bool) -> list[tuple[list[int], list[int]]]:
    """The folds to run, as their training and held-out rows."""
    splits: list[tuple[list[int], list[int]]] = []
    for split in _folds(task, count, seed):
        splits.append(split)
        if stop_early and sum(len(test) for _, test in splits) >= _ENOUGH_POSTS:
            break
    if not splits:
        raise InvalidArgumentError(
            "has no post that could be held out, since all are copies of each other", "--input"
        )
    return splits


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
