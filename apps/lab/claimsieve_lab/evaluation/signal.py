"""Scores a team's own classifier, as Classify serves it."""

from claimsieve.errors import InvalidArgumentError
from claimsieve.types import ClassifyOptions, Level
from claimsieve_lab.evaluation import confusion
from claimsieve_lab.evaluation.asking import Asker
from claimsieve_lab.evaluation.classes import add_measures, matrices
from claimsieve_lab.evaluation.result import Evaluation, Mistake
from claimsieve_lab.signals.task import Task

_NO_ANSWER = "(no text)"


async def evaluate_signal(asker: Asker, task: Task, name: str, bank: str, seed: int) -> Evaluation:
    responses = await asker.classify("posts", task.posts, ClassifyOptions(bank, signals=(name,)))
    signals = [response.signals[name] for response in responses]
    spellings = {label.casefold(): label for label in task.labels}
    known = {label.casefold() for signal in signals for label in signal.probabilities}
    if known.isdisjoint(spellings):
        raise InvalidArgumentError(f"has none of the signal's labels: {', '.join(sorted(known))}", "--input")
    right = [task.labels[label] for label in task.answers.min(axis=1)]
    answers = [spellings.get(signal.label.casefold(), signal.label or _NO_ANSWER) for signal in signals]
    found = Evaluation("signal", {"signal": signals[0].model})
    add_measures(found, list(dict.fromkeys((*task.labels, *answers))), right, answers, seed)
    by_narrative = {}
    for narrative, labels in zip(task.narratives, task.answers.T, strict=False):
        given = [
            next((item.label for item in signal.narratives if item.name == narrative), Level.NEITHER)
            for signal in signals
        ]
        sums = matrices(task.labels, [task.labels[label] for label in labels], given, seed)
        by_narrative[narrative] = {"mcc": sums.estimate(confusion.mcc)}
    if by_narrative:
        found.breakdowns["groups"] = by_narrative
    mistakes = (
        Mistake(post.id, post.text, "", label, answer, signal.probabilities.get(signal.label, 0))
        for post, label, answer, signal in zip(task.posts, right, answers, signals, strict=True)
        if label != answer
    )
    found.add_mistakes(["mistakes"], (("mistakes", mistake) for mistake in mistakes))
    return found
