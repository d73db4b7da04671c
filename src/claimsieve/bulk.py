"""The batch driver: sends any number of items to a gateway, a few batches at a time, and keeps their order.

Bulk work would rather be slowed down than fail.
"""

import asyncio
from collections import deque
from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    AsyncIterator,
    Awaitable,
    Callable,
    Coroutine,
    Generator,
    Iterable,
)
from concurrent.futures import Future
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from claimsieve import calls, limits
from claimsieve.batching import in_order
from claimsieve.chunks import ChunkLimit, Piped, async_chunks, chunks
from claimsieve.errors import ResourceExhaustedError, error_for
from claimsieve.types import ClassifyOptions, Post, Reason

T = TypeVar("T")
R = TypeVar("R")

_CHARS_A_CALL = limits.BATCH_CHARS // 16
_BETWEEN_MODELS = ","
_LOADING_RETRY_SECONDS = 2.0
_SLOW_SOURCE_SECONDS = 0.1


@dataclass(frozen=True, slots=True)
class Pace:
    items_a_call: int = 128
    calls_at_once: int = 4


_USUAL = Pace()


def pace_for(server: str | None, workers: int = 1) -> Pace:
    """With no other callers and no deadline to mind, larger batches fill the models' own batches better."""
    return _USUAL if server else Pace(256, 4 * workers)


async def patiently(call: Callable[[], Awaitable[T]]) -> T:
    """Repeats a call for as long as it is refused with a retry hint."""
    while True:
        try:
            return await call()
        except ResourceExhaustedError as refusal:
            if refusal.retry_after is None:
                raise
            await asyncio.sleep(refusal.retry_after)


async def in_batches(
    items: Iterable[T] | AsyncIterable[T] | Piped[T],
    size: Callable[[T], int],
    send: Callable[[tuple[T, ...]], Awaitable[R]],
    pace: Pace = _USUAL,
) -> AsyncGenerator[tuple[tuple[T, ...], R], None]:
    """Each batch with its answer, in order."""

    async def answered(batch: tuple[T, ...]) -> tuple[tuple[T, ...], R]:
        return batch, await patiently(lambda: send(batch))

    async def sent() -> AsyncIterator[Awaitable[tuple[tuple[T, ...], R]]]:
        async with aclosing(
            async_chunks(items, ChunkLimit(pace.items_a_call, _CHARS_A_CALL, size))
        ) as batches:
            async for batch in batches:
                yield answered(batch)

    answers: Any = in_order(sent(), pace.calls_at_once)
    async with aclosing(answers):
        async for answer in answers:
            yield answer


def in_batches_blocking(
    items: Iterable[T],
    size: Callable[[T], int],
    send: Callable[[tuple[T, ...]], Awaitable[R]],
    submit: Callable[[Coroutine[Any, Any, R]], Future[R]],
    pace: Pace = _USUAL,
) -> Generator[R, None, None]:
    """Each batch's answer, for a caller with no event loop. `submit` starts a coroutine on another thread."""
    batches = chunks(items, ChunkLimit(pace.items_a_call, _CHARS_A_CALL, size), _SLOW_SOURCE_SECONDS)
    pending: deque[Future[R]] = deque()

    def answers(leave: int) -> Generator[R, None, None]:
        while pending and (len(pending) > leave or pending[0].done()):
            yield pending[0].result()
            pending.popleft()

    try:
        while True:
            try:
                batch = next(batches, None)
            except Exception:
                yield from answers(leave=0)
                raise
            if batch is None:
                yield from answers(leave=0)
                return
            pending.append(submit(patiently(partial(send, batch))))
            # A source that gave one short item in all that time is a live feed, and the next may be far off.
            live = len(batch) == 1 and size(batch[0]) < _CHARS_A_CALL // pace.items_a_call
            yield from answers(leave=0 if live else pace.calls_at_once - 1)
    finally:
        for future in pending:
            future.cancel()


def sendable(post: Post) -> Post:
    """A request with no text is a mistake, but a row with none is a picture or a link: not assessed."""
    return post if post.text.strip() else replace(post, text="\N{ZERO WIDTH SPACE}")


def check_row(post: Post) -> None:
    limits.check_post(sendable(post))


async def classify_all(
    gateway: calls.BatchService,
    posts: Iterable[Post],
    options: ClassifyOptions,
    on_wait: Callable[[str], None] = lambda _: None,
) -> list[calls.ClassifyResponse]:
    """One batch, of which every post must be valid. It waits for a server to load its models."""
    request = calls.BatchClassifyRequest(tuple(map(sendable, posts)), options)
    while True:
        results = (await gateway.batch_classify(request)).results
        for result in results:
            if result.error:
                raise error_for(result.error.code, f"post {result.id}: {result.error.message}")
        responses = [result.response for result in results if result.response]
        if all(response.reason is not Reason.MODEL_LOADING for response in responses):
            return responses
        on_wait("Waiting for the server to prepare its multilingual models.")
        await asyncio.sleep(_LOADING_RETRY_SECONDS)


def joined_models(labels: Iterable[str]) -> str:
    """Names each model that answered some of the items once. A label may be such a list itself."""
    models = {model for label in labels for model in label.split(_BETWEEN_MODELS)}
    return _BETWEEN_MODELS.join(sorted(models, key=lambda model: model.partition("@")))
