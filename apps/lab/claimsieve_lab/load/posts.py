"""Reads the file, serialises each post once, and deals the posts out to the processes."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

from claimsieve import calls, limits
from claimsieve.errors import InvalidArgumentError
from claimsieve.files import Record, read_posts
from claimsieve.rpc.convert import encode
from claimsieve.types import ClassifyOptions, Post
from claimsieve.v1 import gateway_pb2
from claimsieve_lab.load.feed import Feed
from claimsieve_lab.load.plan import Call, Plan

log = logging.getLogger(__name__)

# The posts are held in memory, and a pipe may never end.
_MOST_ROWS = 2_000_000
_MOST_CHARS = 2**30
_BAD_ROWS_SHOWN = 5


@dataclass(frozen=True, slots=True)
class Posts:
    usable: int
    duplicates: int
    """Rows with an earlier row's text. They are not usable when nothing may be repeated."""
    bad_rows: int


def read_feeds(plan: Plan) -> tuple[list[Feed], Posts]:
    feeds = [Feed() for _ in range(plan.processes)]
    # A process with more of a closed loop's calls gets more of the posts, so that all run out together.
    hands = plan.processes if plan.rates or plan.find_rate else plan.closed_loop_calls
    options = ClassifyOptions(bank=plan.bank_name, stance_model=plan.model, backfill=plan.backfill)
    seen: set[int] = set()
    usable = duplicates = bad_rows = 0
    for record in _records(plan):
        if problem := _problem(record):
            bad_rows += 1
            if bad_rows <= _BAD_ROWS_SHOWN:
                log.warning("Skipped line %d: %s", record.line, problem)
            continue
        post = record.value
        assert post is not None
        content = hash((post.text, post.context, post.extra))
        duplicate = content in seen
        seen.add(content)
        duplicates += duplicate
        if plan.repeat or not duplicate:
            feed = feeds[usable % hands % plan.processes]
            feed.requests.append(_request(post, options, plan.call))
            feed.duplicates.append(duplicate)
            usable += 1
    if not usable:
        raise InvalidArgumentError(f"{plan.input} has no post to send", "--input")
    if usable < plan.processes:
        raise InvalidArgumentError(f"is more than the number of posts, {usable}", "--processes")
    return feeds, Posts(usable, duplicates, bad_rows)


def _records(plan: Plan) -> Iterator[Record[Post]]:
    size = 0
    records = read_posts(
        plan.input, text_column=plan.text_column, id_column=plan.id_column, format=plan.input_format
    )
    for count, record in enumerate(records):
        if count == _MOST_ROWS or size > _MOST_CHARS:
            log.warning("Only the first %s rows are used, to bound the memory.", f"{count:,}")
            return
        size += limits.post_size(record.value) if record.value else 0
        yield record


def _problem(record: Record[Post]) -> str:
    """A post that every server must refuse would only pass for a fault of this one."""
    if record.value is None:
        return record.error
    try:
        limits.check_post(record.value)
    except InvalidArgumentError as error:
        return str(error)
    return ""


def _request(post: Post, options: ClassifyOptions, call: Call) -> bytes:
    if call == Call.BATCH:
        # Protobuf merges messages that are joined end to end, so batches of one join into a larger batch.
        batch = calls.BatchClassifyRequest((post,), options)
        return encode(batch, gateway_pb2.BatchClassifyRequest.DESCRIPTOR)
    return encode(calls.ClassifyRequest(post, options), gateway_pb2.ClassifyRequest.DESCRIPTOR)
