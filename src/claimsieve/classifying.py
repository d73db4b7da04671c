"""`classify_many` for the library and the clients: any values in, one result for each out, in order."""

import logging
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator, Sequence
from contextlib import aclosing, closing, suppress
from dataclasses import dataclass, replace

from claimsieve import calls, limits
from claimsieve.arguments import as_post, as_text, with_ids, with_ids_async
from claimsieve.bulk import Pace, check_row, classify_all, in_batches, in_batches_blocking
from claimsieve.errors import InvalidArgumentError
from claimsieve.loop_thread import LoopThread
from claimsieve.outages import OutageWaiter
from claimsieve.results import Result
from claimsieve.types import ClassifyOptions, Post

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Row:
    post: Post
    """One that cannot be used is sent empty, so that its result still names the bank and the models."""
    error: str = ""


def classify_many(
    thread: LoopThread[calls.BatchService],
    posts: Iterable[object],
    ids: Iterable[object] | None,
    options: ClassifyOptions,
    pace: Pace,
) -> Iterator[Result]:
    """The posts are read on the caller's thread, since a database's cursor may refuse any other."""
    rows = (_row(*pair) for pair in with_ids(posts, ids))
    job = _Job(thread.opened.result(), options)
    with closing(in_batches_blocking(rows, _size, job.answer, thread.submit, pace)) as answers:
        for answer in answers:
            yield from answer


async def classify_many_async(
    gateway: calls.BatchService,
    posts: Iterable[object] | AsyncIterable[object],
    ids: Iterable[object] | None,
    options: ClassifyOptions,
    pace: Pace,
) -> AsyncIterator[Result]:
    rows = (
        (_row(*pair) async for pair in with_ids_async(posts, ids))
        if isinstance(posts, AsyncIterable)
        else (_row(*pair) for pair in with_ids(posts, ids))
    )
    async with aclosing(in_batches(rows, _size, _Job(gateway, options).answer, pace)) as answers:
        async for _, answer in answers:
            for result in answer:
                yield result


async def classify_one(gateway: calls.BatchService, value: object, options: ClassifyOptions) -> Result:
    check_row(post := as_post(value))
    [result] = await _Job(gateway, options).answer([_Row(post)])
    return result


class _Job:
    def __init__(self, gateway: calls.BatchService, options: ClassifyOptions) -> None:
        self._gateway = gateway
        self._options = options
        self._waiter = OutageWaiter(log.warning)

    async def answer(self, rows: Sequence[_Row]) -> list[Result]:
        posts = [row.post for row in rows]
        responses = await self._waiter.call(
            lambda: classify_all(self._gateway, posts, self._options, log.info)
        )
        return list(map(_result, rows, responses))


def _row(value: object, post_id: object) -> _Row:
    post = None
    try:
        check_row(post := as_post(value, post_id))
    except InvalidArgumentError as error:
        return _Row(Post("", (post.id if post else _own_id(value, post_id))[: limits.ID_CHARS]), str(error))
    return _Row(post)


def _own_id(value: object, post_id: object) -> str:
    """The id of a value that could not be read as a post, if it has one."""
    if post_id is None:
        post_id = value.get("id") if isinstance(value, dict) else getattr(value, "id", None)
    with suppress(InvalidArgumentError):
        return as_text(post_id, "id")
    return ""


def _size(row: _Row) -> int:
    return limits.wire_size(row.post)


def _result(row: _Row, response: calls.ClassifyResponse) -> Result:
    result = Result.from_response(response, row.post.time)
    return replace(result, reason=None, error=row.error) if row.error else result
