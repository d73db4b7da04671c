"""Searches and summaries that run in the background, and are kept in memory for their pages."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from claimsieve import calls, limits
from claimsieve.bulk import Pace, classify_all, in_batches
from claimsieve.errors import ClaimsieveError, NotFoundError, ResourceExhaustedError
from claimsieve.text import own_text
from claimsieve.types import ClassifyOptions, Entry, Example, Post
from claimsieve_workbench.pile import Pile
from claimsieve_workbench.question import Question
from claimsieve_workbench.search import Finding, best_first, search
from claimsieve_workbench.shelf import Collection, Mark, Shelf, as_example_text
from claimsieve_workbench.summary import Summary

log = logging.getLogger(__name__)

_KEPT = 20
_AT_ONCE = 4
# A miss with this score is worth a reviewer's look.
_NEAR_MISS = 0.1


@dataclass(slots=True)
class Run:
    collection: Collection
    pile: Pile
    question: Question | None
    """None for a summary."""
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    findings: list[Finding] = field(default_factory=list)
    summary: Summary = field(default_factory=Summary)
    progress: tuple[str, int, int] = ("Starting", 0, 0)
    judged: int = 0
    error: str = ""
    task: asyncio.Task[None] | None = None

    @property
    def running(self) -> bool:
        return self.task is not None and not self.task.done()

    @property
    def cancelled(self) -> bool:
        return self.task is not None and self.task.cancelled()

    @property
    def topic(self) -> str:
        """What marks belong to. It outlasts a change of keywords, threshold or other wordings."""
        assert self.question is not None
        if not self.question.by_stance_alone:
            return str(self.question)
        return f"{'not ' * bool(self.question.disagrees_with)}{self.question.claims[0]}"

    def hits(self, marks: Mapping[int, Mark]) -> list[Finding]:
        """A mark overrules the models."""
        found = {item.row: item for item in self.findings}
        for row, mark in marks.items():
            if mark is Mark.RIGHT:
                found[row] = replace(found.get(row) or Finding(row, self.pile.posts[row]), margin=1)
            else:
                found.pop(row, None)
        return best_first(list(found.values()))

    def least_certain(self, marks: Mapping[int, Mark]) -> list[Finding]:
        """With every marked post, also those that their marks have since kept out."""
        found = {row: Finding(row, self.pile.posts[row], 0, -1) for row in marks} | {
            item.row: item for item in self.findings
        }
        return sorted(found.values(), key=lambda item: (abs(item.margin), item.row))

    def as_examples(self, marks: Mapping[int, Mark]) -> tuple[tuple[Example, ...], tuple[Example, ...]]:
        """A reply is neither: "Exactly right!" spreads nothing without the post that it answers."""
        if not (self.question and self.question.by_stance_alone):
            return (), ()
        usable = (
            row
            for row in marks
            if own_text(self.pile.posts[row]).strip() and not self.pile.posts[row].context
        )
        posts = {row: self._example(self.pile.posts[row]) for row in usable}
        wrong = tuple(post for row, post in posts.items() if marks[row] is not Mark.RIGHT)
        # Where copies of one text are marked both ways, the cautious mark stands.
        ruled_out = {post.text for post in wrong}
        return tuple(post for post in posts.values() if post.text not in ruled_out), wrong

    def ids_in_entry(self, entry: Entry, rows: Iterable[int]) -> tuple[str, ...]:
        """The ids under which the entry holds these rows' posts, as examples or counter-examples."""
        texts = {self._example(self.pile.posts[row]).text for row in rows}
        return tuple(post.id for post in (*entry.examples, *entry.counter_examples) if post.text in texts)

    async def search(self, gateway: calls.GatewayService, marks: Mapping[int, Mark]) -> None:
        assert self.question is not None
        right, wrong = self.as_examples(marks)
        question = replace(self.question, examples=right, counter_examples=wrong)
        async for findings in search(gateway, self.pile, question, self._moved):
            self.judged += len(findings)
            self.findings += [found for found in findings if found.hit or found.score >= _NEAR_MISS]

    async def summarise(self, gateway: calls.GatewayService, bank: str) -> None:
        posts, options = self.pile.posts, ClassifyOptions(bank, backfill=True)
        async for batch, responses in in_batches(
            posts, limits.post_size, lambda batch: classify_all(gateway, batch, options), Pace(64)
        ):
            for post, response in zip(batch, responses, strict=True):
                self.summary.add(post, response)
            self.progress = ("Classifying", self.summary.verdicts.total(), len(posts))

    def _example(self, post: Post) -> Example:
        """A row's number would be other files' too, and purging it would erase their posts as well."""
        rows = self.collection.size + self.collection.skipped
        numbered = post.id.isdecimal() and int(post.id) <= rows
        return Example("" if numbered else post.id, as_example_text(own_text(post)))

    def _moved(self, step: str, done: int, total: int) -> None:
        self.progress = (step, done, total)


class Runs:
    def __init__(self) -> None:
        self._runs: list[Run] = []

    def start(self, run: Run, work: Callable[[], Awaitable[None]]) -> Run:
        own = self.of(run.collection.owner)
        if sum(other.running for other in own) >= _AT_ONCE:
            raise ResourceExhaustedError(f"you have {_AT_ONCE} searches running; wait for one, or cancel it")
        for old in [other for other in own if not other.running][_KEPT:]:
            self._runs.remove(old)

        async def guarded() -> None:
            try:
                await work()
            except (ClaimsieveError, OSError) as error:
                run.error = str(error)
            except Exception:
                log.exception("A search failed")
                run.error = "internal error; the console's log has the details"

        run.task = asyncio.create_task(guarded())
        self._runs.insert(0, run)
        return run

    def of(self, owner: str) -> list[Run]:
        """Latest first."""
        return [run for run in self._runs if run.collection.owner == owner]

    def get(self, owner: str, run_id: str) -> Run:
        for run in self.of(owner):
            if run.id == run_id:
                return run
        raise NotFoundError("that search is no longer kept; run it again, and its marks will still be there")

    async def drop_outdated(self, shelf: Shelf) -> None:
        """A run holds its collection's posts, so it must not outlast a purge, here or on the command line."""
        for run in list(self._runs):
            if not shelf.is_current(run.collection):
                await self.drop(run.collection)

    async def drop(self, collection: Collection) -> None:
        dropped = [run for run in self._runs if run.collection.id == collection.id]
        self._runs = [run for run in self._runs if run.collection.id != collection.id]
        for run in dropped:
            await cancel(run)


async def cancel(run: Run) -> None:
    if run.task and run.task.cancel():
        await asyncio.wait([run.task])
