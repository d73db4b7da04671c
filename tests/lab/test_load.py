"""The load tester against a fake gateway. These check counts and accounting, never speed."""

import asyncio
import json
import os
import signal
import threading
import time
from collections import Counter
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

import pytest

from claimsieve import calls
from claimsieve.batching import in_order
from claimsieve.errors import FailedPreconditionError, NotFoundError, UnavailableError
from claimsieve.rpc.server import Server
from claimsieve.types import BankVersion, Entry, ItemError, Timings, Verdict
from claimsieve_lab.load.plan import Call, Plan
from claimsieve_lab.load.runner import PROBE, run
from support.processes import ending, modules_after

TIMINGS = Timings(1, 2, 3, 6)
REAL_ENTRY = Entry("real", "Bats are blind.")


class FakeGateway:
    """A post's first word says what to do with it: spread, invalid, crash or hang."""

    def __init__(self):
        self.address = ""
        self.loop = None
        self.bank = BankVersion("default", 1, 1)
        self.texts = []
        self.options = set()
        self.batch_sizes = []
        self.entries = {REAL_ENTRY.id: REAL_ENTRY}
        self.created = []
        self.creates_fail_late = self.deletes_fail = False
        self.has_test_entry = threading.Event()

    async def classify(self, request):
        text = request.post.text
        if text != PROBE:
            self.texts.append(text)
            self.options.add((request.options.bank, request.options.stance_model))
        if text.startswith("crash"):
            raise UnavailableError("the stance service is down")
        if text.startswith("hang"):
            await asyncio.Future()
        verdict = Verdict.SPREADS if text.startswith("spread") else Verdict.NO_MATCH
        return calls.ClassifyResponse(request.post.id, verdict, 0, (), None, self.bank, {}, 0.5, TIMINGS)

    async def batch_classify(self, request):
        self.batch_sizes.append(len(request.posts))
        items = [await self._item(calls.ClassifyRequest(post, request.options)) for post in request.posts]
        return calls.BatchClassifyResponse(tuple(items))

    def stream_classify(self, request):
        return in_order((self._item(item) async for item in request), 256)

    async def _item(self, request):
        if request.post.text.startswith("invalid"):
            return calls.ClassifyResult(request.post.id, error=ItemError("INVALID_ARGUMENT", "no"))
        return calls.ClassifyResult(request.post.id, await self.classify(request))

    async def create_entry(self, request):
        self.entries[request.entry.id] = request.entry
        self.created.append(request.entry)
        self.has_test_entry.set()
        if self.creates_fail_late:
            raise UnavailableError("stored, but the answer was lost")
        return request.entry

    async def delete_entry(self, request):
        if self.deletes_fail:
            raise UnavailableError("the database is down")
        if not self.entries.pop(request.id, None):
            raise NotFoundError("no such entry")
        return calls.DeleteEntryResponse(1)

    def __getattr__(self, name):
        """The calls that no load test makes."""


@pytest.fixture
def gateway():
    """Served from a thread, since `run` blocks."""
    fake, started = FakeGateway(), Future()

    async def serve():
        server, stop = Server("127.0.0.1", 0), asyncio.Event()
        async with server.serving({calls.GatewayService: fake, calls.BankService: fake}):
            fake.address, fake.loop = server.address, asyncio.get_running_loop()
            started.set_result(stop)
            await stop.wait()

    thread = threading.Thread(target=lambda: asyncio.run(serve()), daemon=True)
    thread.start()
    stop = started.result(60)
    yield fake
    fake.loop.call_soon_threadsafe(stop.set)
    thread.join(60)


@pytest.fixture
def saved(tmp_path):
    def saved(texts):
        path = tmp_path / "posts.jsonl"
        path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        return path

    return saved


@pytest.fixture
def load(gateway, saved):
    def load(texts, **choices):
        return run(Plan(input=saved(texts), **{"server": gateway.address, "warm_up": 0} | choices))

    return load


def numbered(word, count):
    return [f"{word} {number}" for number in range(count)]


@pytest.mark.parametrize("call", Call)
def test_every_post_is_sent_once_and_accounted_for(load, gateway, call):
    texts = numbered("spread", 30) + numbered("other", 45)
    [step] = load(texts, call=call, repeat=False, duration=600, bank_name="b", model="m").steps
    assert Counter(gateway.texts) == Counter(texts)
    assert gateway.options == {("b", "m")}
    assert (step.sent, step.answered, step.errors, step.repeat_share) == (75, 75, {}, 0)
    assert step.verdicts == {"spreads": 30, "no_match": 45}
    assert step.server_ms == TIMINGS
    assert step.ran_out
    assert step.seconds < 600
    assert step.achieved_rate == pytest.approx(75 / step.seconds, rel=0.01)


def test_warm_up_steps_and_processes_share_no_post(load, gateway):
    texts = numbered("post", 100)
    report = load(texts + texts, repeat=False, processes=2, warm_up=0.2, duration=0.2, rates=(200, 400, 800))
    assert Counter(gateway.texts) == Counter(texts)
    assert [(step.sent, step.ran_out) for step in report.steps] == [(40, False), (50, True)]
    assert report.posts.duplicates == 100


def test_posts_cycle_and_the_repeats_are_counted(load):
    report = load([*numbered("post", 9), "post 0"], rates=(200,), duration=0.2)
    assert (report.steps[0].sent, report.steps[0].repeat_share) == (40, 31 / 40)
    assert any("77.5% of the posts were repeats" in warning for warning in report.warnings)


def test_a_batch_fails_whole_or_post_by_post(load, gateway):
    texts = ["a", "invalid", "b", "c", "crash", "d", "e"]
    [step] = load(texts, call=Call.BATCH, batch_size=3, concurrency=1, repeat=False).steps
    assert gateway.batch_sizes == [3, 3, 1]
    assert (step.answered, step.errors) == (3, {"UNAVAILABLE": 3, "INVALID_ARGUMENT": 1})


def test_a_failed_stream_is_counted_and_opened_again(load):
    texts = ["a", "invalid", "crash", "b", "hang", "c"]
    [step] = load(texts, call=Call.STREAM, concurrency=1, repeat=False, timeout=1).steps
    assert step.answered == 3
    assert step.errors == {"INVALID_ARGUMENT": 1, "UNAVAILABLE": 1, "DEADLINE_EXCEEDED": 1}


def test_a_failed_call_is_not_retried(load, gateway):
    [step] = load(numbered("crash", 5), repeat=False).steps
    assert (len(gateway.texts), step.errors, step.latency_ms) == (5, {"UNAVAILABLE": 5}, None)


def test_a_server_that_hangs_gets_a_bounded_number_of_calls(load):
    [step] = load(["hang"], rates=(200,), duration=0.1, max_in_flight=5, timeout=1).steps
    assert (step.sent, step.dropped, step.errors) == (5, 15, {"DEADLINE_EXCEEDED": 5})


def test_connections_are_separate(load, gateway):
    accepted = []

    async def relay(reader, writer):
        with suppress(ConnectionError):
            while data := await reader.read(65536):
                writer.write(data)
        writer.close()

    async def forward(reader, writer):
        accepted.append(writer)
        from_server, to_server = await asyncio.open_connection(*gateway.address.split(":"))
        await asyncio.gather(relay(reader, to_server), relay(from_server, writer))

    starting = asyncio.start_server(forward, "127.0.0.1", 0)
    proxy = asyncio.run_coroutine_threadsafe(starting, gateway.loop).result()
    address = f"127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
    load(numbered("post", 20), server=address, connections=3, repeat=False)
    gateway.loop.call_soon_threadsafe(proxy.close)
    assert len(accepted) == 3 + 1  # The last is for the check that comes before any load.


def test_a_search_starts_with_a_closed_loop_and_reports_no_rate_that_missed_the_goal(load):
    report = load(["post"], find_rate=True, latency_goal_ms=0.001, duration=0.05)
    assert [step.concurrency for step in report.steps[:2]] == [16, None]
    assert report.highest_rate is None


def test_a_server_that_is_down_is_an_error(load, dead_address):
    with pytest.raises(UnavailableError, match=dead_address):
        load(["post"], server=dead_address)


def test_edits_touch_only_their_own_entry(load, gateway):
    [step] = load(["post"], rates=(10,), duration=0.3, edits_per_second=50).steps
    assert gateway.entries == {"real": REAL_ENTRY}
    assert step.edits.made in (2 * len(gateway.created) - 1, 2 * len(gateway.created))
    assert step.edits.latency_ms.max > 0
    for entry in gateway.created:
        assert entry.id.startswith("claimsieve-load-")
        assert entry.false_until.year == 1000


def test_an_entry_is_removed_though_its_creation_seemed_to_fail(load, gateway):
    gateway.creates_fail_late = True
    [step] = load(["post"], rates=(10,), duration=0.1, edits_per_second=0.01).steps
    assert (step.edits.errors, step.edits.left_behind) == ({"UNAVAILABLE": 1}, None)
    assert gateway.entries == {"real": REAL_ENTRY}


def test_an_entry_that_cannot_be_removed_is_named(load, gateway):
    gateway.deletes_fail = True
    [step] = load(["post"], rates=(10,), duration=0.2, edits_per_second=50).steps
    assert gateway.entries.keys() == {"real", step.edits.left_behind}


@pytest.mark.parametrize(
    ("bank", "problem"),
    [
        (BankVersion("starter", 0, 105, starter=True), "starter bank"),
        (BankVersion("default", 0, 0), "not a stored bank"),
        (BankVersion("default", 4, 0), "is empty"),
    ],
)
def test_edits_are_refused_where_they_would_change_answers(load, gateway, bank, problem):
    gateway.bank = bank
    with pytest.raises(FailedPreconditionError, match=problem):
        load(["post"], edits_per_second=1)
    assert gateway.created == gateway.texts == []


def test_the_command_writes_json_and_a_plot(cli, gateway, saved, tmp_path):
    outcome = cli(
        *("load", "--server", gateway.address, "--input", saved(["post", " "])),
        *("--rate", "50,100", "--duration", 0.2, "--warm-up", 0),
        *("--json", tmp_path / "report.json", "--plot", tmp_path / "report.svg"),
    )
    report = json.loads(outcome.stdout)
    assert [(step["offered_rate"], step["answered"]) for step in report["steps"]] == [(50, 10), (100, 20)]
    assert report["posts"]["bad_rows"] == 1
    assert json.loads((tmp_path / "report.json").read_text()) == report
    assert "<svg" in (tmp_path / "report.svg").read_text()


def test_the_command_checks_its_outputs_before_it_sends_anything(cli, gateway, saved, tmp_path):
    arguments = (
        "--server",
        gateway.address,
        "--input",
        saved(["post"]),
        "--json",
        tmp_path / "no" / "r.json",
    )
    assert "--json: cannot write" in cli("load", *arguments, status=2).stderr
    assert gateway.texts == []


def start_long_run(cli, gateway, path):
    """Returns the command and its workers' ids once load is flowing and the test entry exists."""
    process = cli.start(
        *("load", "--server", gateway.address, "--input", path, "--rate", 20, "--processes", 2),
        *("--duration", 600, "--warm-up", 0, "--edits-per-second", 0.001),
    )
    assert gateway.has_test_entry.wait(60)
    return process, Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()


def running(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    return False


needs_proc = pytest.mark.skipif(
    not Path(f"/proc/self/task/{os.getpid()}/children").exists(), reason="finds the workers through /proc"
)


@needs_proc
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_process_or_entry(cli, gateway, saved, number):
    process, workers = start_long_run(cli, gateway, saved(numbered("post", 2)))
    with ending(process):
        process.send_signal(number)
        stdout, stderr = process.communicate(timeout=60)
    assert (process.returncode, json.loads(stdout)["interrupted"]) == (130, True)
    assert "Traceback" not in stderr
    assert [running(pid) for pid in workers] == [False, False]
    assert gateway.entries == {"real": REAL_ENTRY}


@needs_proc
def test_workers_end_when_the_command_is_killed(cli, gateway, saved):
    process, workers = start_long_run(cli, gateway, saved(numbered("post", 2)))
    with ending(process):
        process.kill()
    deadline = time.monotonic() + 60
    while any(map(running, workers)) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert [running(pid) for pid in workers] == [False, False]


def test_nothing_heavy_is_imported():
    loaded = modules_after("import claimsieve_lab.load.runner, claimsieve_lab.load.plot")
    assert not loaded & {"torch", "matplotlib", "onnxruntime"}
