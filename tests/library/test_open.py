"""`claimsieve.open` with the real models."""

import asyncio
import csv
import gc
import io
import sqlite3
import sys
from datetime import UTC, datetime
from itertools import count, islice
from unittest.mock import Mock

import pandas
import polars
import psutil
import pyarrow
import pytest

import claimsieve
from claimsieve import Entry, Post, limits
from claimsieve.errors import FailedPreconditionError, InvalidArgumentError, UnavailableError
from claimsieve.models import recipe
from claimsieve.models.runtime import Model
from claimsieve.types import Link
from claimsieve_runtime import children
from support.processes import modules_after
from support.samples import AUTISM, OFF_TOPIC, REFUTING, SPREADING

POSTS = [SPREADING, None, OFF_TOPIC, REFUTING]
VERDICTS = ["spreads", "not_assessed", "no_match", "refutes"]


@pytest.fixture(scope="module")
def sieve():
    with claimsieve.open([AUTISM, "The Earth is flat."]) as sieve:
        yield sieve


def verdicts(results) -> list[str]:
    return [result.verdict for result in results]


def test_one_post_gets_its_match(sieve):
    result = sieve.classify(Post(SPREADING, id=7))
    assert (result.id, result.verdict, result.matches[0].id) == ("7", "spreads", "autism")


@pytest.mark.parametrize("missing", [None, float("nan"), pandas.NA, pandas.NaT, ""])
def test_a_missing_value_is_not_assessed(sieve, missing):
    result = sieve.classify(missing)
    assert (result.verdict, result.reason, result.error) == ("not_assessed", "no_text", "")


@pytest.mark.parametrize(
    "column",
    [iter, pandas.Series, lambda values: pandas.Series(values, dtype="string"), polars.Series, pyarrow.array],
)
def test_any_column_is_answered_in_order(sieve, column):
    assert verdicts(sieve.classify_many(column(POSTS))) == VERDICTS


@pytest.mark.parametrize("column", [pandas.Series, polars.Series, pyarrow.array])
def test_integer_ids_stay_whole_numbers_beside_a_gap(sieve, column):
    results = sieve.classify_many([OFF_TOPIC] * 3, ids=column([0, None, 12]))
    assert [result.id for result in results] == ["0", "", "12"]


def test_a_tables_records_give_every_field(sieve):
    frame = pandas.DataFrame(
        {"id": [1, 2], "text": POSTS[:2], "time": pandas.to_datetime(["2024-03-05", None])}
    )
    first, second = sieve.classify_many(frame.assign(author=9, likes=3).to_dict("records"))
    assert (first.id, first.author, first.time.day, second.time) == ("1", "9", 5, None)


def test_a_bad_post_keeps_its_place_and_stops_no_other(sieve):
    posts = ["x" * (limits.POST_CHARS + 1), {"id": 4, "text": ["a"]}, SPREADING]
    long, nested, good = sieve.classify_many(posts)
    assert verdicts([long, nested, good]) == ["not_assessed", "not_assessed", "spreads"]
    assert ("200,000" in long.error, nested.id, "post.text" in nested.error) == (True, "4", True)


@pytest.mark.parametrize(
    "posts", [SPREADING, pandas.DataFrame({"text": POSTS}), polars.DataFrame({"text": POSTS})]
)
def test_what_would_be_read_as_letters_or_column_names_is_refused(sieve, posts):
    with pytest.raises(InvalidArgumentError, match="posts: is a"):
        list(sieve.classify_many(posts))


def test_ids_of_another_length_are_refused(sieve):
    with pytest.raises(InvalidArgumentError, match="3 items for 4 posts"):
        list(sieve.classify_many(POSTS, ids=[1, 2, 3]))


def test_one_tag_may_be_a_string(sieve):
    assert sieve.classify(SPREADING, tags="health").verdict == "spreads"


def test_an_unknown_choice_is_named(sieve):
    with pytest.raises(InvalidArgumentError, match="precise, balanced, sensitive"):
        sieve.classify(SPREADING, operating_point="strict")


def test_an_endless_source_is_read_only_a_little_ahead(sieve):
    numbers = count()
    assert len(list(islice(sieve.classify_many(None for _ in numbers), 3_000))) == 3_000
    assert next(numbers) < 5_000


def test_a_source_is_read_on_the_callers_thread(sieve):
    cursor = sqlite3.connect(":memory:").execute("select ?", [SPREADING])
    assert verdicts(sieve.classify_many(text for (text,) in cursor)) == ["spreads"]


def test_the_table_is_the_command_lines_csv(sieve, cli, tmp_path):
    (tmp_path / "bank.csv").write_text(f"id,claim\n{AUTISM.id},{AUTISM.claim}\n")
    (tmp_path / "posts.csv").write_text(f'id,text,time\n1,"{SPREADING}",2024-03-05\n2,{OFF_TOPIC},\n')
    written = cli(
        "classify", "-i", tmp_path / "posts.csv", "--bank", tmp_path / "bank.csv", "--format", "csv"
    )
    with claimsieve.open(tmp_path / "bank.csv") as own:
        posts = [Post(SPREADING, "1", datetime(2024, 3, 5, tzinfo=UTC)), Post(OFF_TOPIC, "2")]
        frame = pandas.DataFrame(claimsieve.table(own.classify_many(posts)))
    assert list(csv.reader(io.StringIO(frame.to_csv(index=False)))) == list(
        csv.reader(io.StringIO(written.stdout))
    )


def test_polars_takes_a_table_whose_first_match_comes_late(sieve):
    frame = polars.DataFrame(claimsieve.table(sieve.classify_many([None] * 200 + [SPREADING])))
    assert frame["match_id"][-1] == "autism"


async def test_it_blocks_inside_a_running_loop_as_in_a_notebook(sieve):
    assert verdicts(sieve.classify_many(POSTS)) == VERDICTS


def test_the_programs_own_settings_are_restored_between_calls(sieve):
    before = sys.getswitchinterval()
    sieve.classify(OFF_TOPIC)
    assert sys.getswitchinterval() == before


async def test_async_answers_a_feed_without_waiting_for_its_next_post(server):
    answered = asyncio.Event()

    async def feed():
        for post in POSTS:
            yield post
            await answered.wait()
            answered.clear()

    async with claimsieve.open(server=server.address) as sieve, asyncio.timeout(60):
        assert (await sieve.classify(SPREADING)).verdict == "spreads"
        assert [answered.set() or result.verdict async for result in sieve.classify_many(feed())] == VERDICTS


def test_a_closed_engine_says_so(server):
    with claimsieve.open(server=server.address) as sieve:
        results = sieve.classify_many(POSTS)
    with pytest.raises(FailedPreconditionError, match="closed"):
        next(results)


def test_closing_frees_the_models():
    def loaded():
        return sum(type(item) is Model for item in gc.get_objects())

    gc.collect()
    before = loaded()
    with claimsieve.open([AUTISM]) as sieve:
        sieve.classify(SPREADING)
        assert loaded() > before
    assert loaded() == before


def test_an_engine_that_failed_to_open_tries_again(monkeypatch):
    sieve = claimsieve.open([AUTISM])
    with monkeypatch.context() as patch:
        patch.setattr(recipe, "installed", Mock(side_effect=FailedPreconditionError("no network")))
        with pytest.raises(FailedPreconditionError, match="no network"):
            sieve.classify(SPREADING)
    with sieve:
        assert sieve.classify(SPREADING).verdict == "spreads"


def test_half_an_emoji_in_a_link_does_not_stop_the_batch(sieve):
    cut = Post(SPREADING, links=(Link("https://a.example/page?q=\ud83d"),))
    assert verdicts(sieve.classify_many([cut, OFF_TOPIC])) == ["spreads", "no_match"]


def test_a_server_that_is_not_there_is_an_error(dead_address):
    with claimsieve.open(server=dead_address) as sieve, pytest.raises(UnavailableError):
        sieve.classify(SPREADING)


@pytest.mark.parametrize(
    ("arguments", "field"),
    [
        ({"bank": ["Bats are blind.", None]}, r"bank\[1\]"),
        ({"bank": [Entry("a", "Bats are blind."), Entry("a", "Cats are blind.")]}, r"bank\[1\]"),
        ({"bank": [], "server": "127.0.0.1:1"}, "bank"),
        ({"device": "tpu"}, "device"),
    ],
)
def test_a_bad_argument_is_named_before_any_model_is_loaded(arguments, field):
    with pytest.raises(InvalidArgumentError, match=f"^{field}"):
        claimsieve.open(**arguments)


@pytest.mark.skipif(sys.platform == "win32", reason="workers need Unix sockets")
def test_workers_that_share_a_stance_process_give_the_same_answers_and_end(sieve, monkeypatch):
    monkeypatch.setenv("CLAIMSIEVE_SHARED_STANCE", "true")
    posts, before = POSTS[:3] * 200, set(psutil.Process().children())
    with claimsieve.open([AUTISM, "The Earth is flat."], workers=2) as pool:
        assert claimsieve.table(pool.classify_many(posts)) == claimsieve.table(sieve.classify_many(posts))
        started = set(psutil.Process().children()) - before
        assert len(started) == 3
        min(started, key=lambda child: child.create_time()).kill()
        with pytest.raises(FailedPreconditionError, match="a worker has ended"):
            pool.classify(REFUTING)
    assert not any(child.is_running() for child in started)


@pytest.mark.skipif(sys.platform == "win32", reason="workers need Unix sockets")
def test_closing_ends_a_worker_that_is_stuck(monkeypatch):
    monkeypatch.setattr(children, "_EXIT_SECONDS", 0.5)
    before = set(psutil.Process().children())
    with claimsieve.open([AUTISM], workers=2):
        started = set(psutil.Process().children()) - before
        next(iter(started)).suspend()
    assert not any(child.is_running() for child in started)


def test_importing_it_loads_no_large_library():
    assert not modules_after("import claimsieve; claimsieve.open") & {"grpc", "numpy", "claimsieve_runtime"}
