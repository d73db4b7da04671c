"""Compares the ways of searching, on posts that are labelled as wanted or not."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from claimsieve.errors import InvalidArgumentError
from claimsieve.files.columns import name_key
from claimsieve.types import Post
from claimsieve_lab.evaluation.asking import Asker
from claimsieve_lab.evaluation.bootstrap import Estimate
from claimsieve_lab.evaluation.classes import matrices, of_class
from claimsieve_lab.evaluation.result import Evaluation
from claimsieve_lab.labelled import read_labelled_posts
from claimsieve_workbench.pile import Pile
from claimsieve_workbench.question import Question
from claimsieve_workbench.search import search

_YES = ("yes", "y", "true", "1", "relevant", "right", "agree")


def read_wanted(
    path: Path, relevant: Collection[str], text_column: str | None, label_column: str | None
) -> tuple[list[Post], list[bool]]:
    labelled = read_labelled_posts(path, text_column=text_column, label_column=label_column)
    keys = set(map(name_key, relevant or _YES))
    wanted = [name_key(item.label) in keys for item in labelled]
    if not any(wanted):
        labels = ", ".join(sorted({repr(item.label[:40]) for item in labelled})[:10])
        raise InvalidArgumentError(f"names none of the file's labels, which include {labels}", "--relevant")
    return [item.post for item in labelled], wanted


async def compare_methods(
    asker: Asker, pile: Pile, wanted: Sequence[bool], question: Question, seed: int
) -> Evaluation:
    found = Evaluation("search", counts={"posts": len(wanted), "relevant": sum(wanted)})
    rows: dict[str, dict[str, Estimate | int]] = {}
    for method, asked in _methods(question):
        batches = search(asker.gateway, pile, asked, asker.on_progress)
        hits = {item.row async for batch in batches for item in batch if item.hit}
        answers = [str(row in hits) for row in range(len(wanted))]
        rows[method] = {
            "hits": len(hits),
            **of_class(matrices(("True", "False"), list(map(str, wanted)), answers, seed), 0),
        }
    found.breakdowns["methods"] = rows
    return found


def _methods(question: Question) -> Iterator[tuple[str, Question]]:
    if question.keywords:
        yield "keywords", Question(keywords=question.keywords)
    if question.sentiment:
        feeling = replace(question, agrees_with=(), disagrees_with=())
        yield "keywords_and_sentiment" if question.keywords else "sentiment", replace(feeling, about="")
        if question.about:
            yield "sentiment_towards_target", feeling
    if question.claims:
        yield "stance", replace(question, keywords=(), sentiment=None, about="")
        if question.keywords or question.sentiment:
            yield "all_together", question
