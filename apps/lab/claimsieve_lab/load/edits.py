"""Edits the bank while a step runs, in a way that is safe under real traffic.

One entry, with a random id, is created and deleted in turn. So there is never more than one to clean up,
even when calls fail and their outcome is unknown.
"""

import logging
import threading
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import grpc

from claimsieve.caller import NAME_HEADER
from claimsieve.credentials import Credentials
from claimsieve.errors import FailedPreconditionError
from claimsieve.types import BankVersion
from claimsieve.v1 import bank_pb2, bank_pb2_grpc
from claimsieve_lab.load.latencies import Histogram
from claimsieve_lab.load.plan import Plan
from claimsieve_lab.load.senders import connect

log = logging.getLogger(__name__)

_NAME = "claimsieve-load"
# A nonsense claim could still be near a nonsense post. One that is false only on this day applies to none.
_DAY = "1000-01-01"
_CLEAN_UP_TRIES = 3
_CLEAN_UP_TIMEOUT = 5
_CLEAN_UP_PAUSE = 0.5
# After these, nothing has been stored or ever will be.
_REFUSALS = ("INVALID_ARGUMENT", "PERMISSION_DENIED", "UNAUTHENTICATED", "UNIMPLEMENTED")


@dataclass(slots=True)
class EditTally:
    latencies: Histogram = field(default_factory=Histogram)
    errors: Counter[str] = field(default_factory=Counter)
    left_behind: str | None = None


def check_editable(bank: BankVersion) -> None:
    if bank.starter:
        problem = "the server is on the starter bank, and an edit would replace it with an empty stored bank"
    elif not bank.revision:
        problem = f"the server's bank {bank.name!r} is not a stored bank"
    elif not bank.size:
        problem = f"bank {bank.name!r} is empty, and an edit would turn `not_assessed` into `no_match`"
    else:
        return
    raise FailedPreconditionError(
        f"--edits-per-second: {problem}. Store a bank first, with `claimsieve bank import FILE --server ...`"
    )


@contextmanager
def editing(plan: Plan, bank: str) -> Iterator[EditTally]:
    """The tally is complete, and the bank as it was, once the block has ended."""
    editor = _Editor(plan, bank)
    thread = threading.Thread(target=editor.run, name="bank edits")
    try:
        thread.start()
        yield editor.tally
    finally:
        editor.stop.set()
        interrupted = False
        # Every call has a deadline, so this ends. Ctrl-C is held back until it has.
        while thread.is_alive() and not editor.finished.is_set():
            try:
                editor.finished.wait()
            except KeyboardInterrupt:
                interrupted = True
                log.warning("Removing the test entry from the bank first.")
        if interrupted:
            raise KeyboardInterrupt


class _Editor:
    def __init__(self, plan: Plan, bank: str) -> None:
        self.tally = EditTally()
        self.stop = threading.Event()
        self.finished = threading.Event()
        self._plan = plan
        self._bank = bank
        self._id = f"{_NAME}-{uuid.uuid4().hex}"
        self._channel = connect(grpc, plan.server)
        self._headers = ((NAME_HEADER, _NAME), *Credentials.from_environment().headers())
        self._stub = bank_pb2_grpc.BankServiceStub(self._channel)
        self._may_exist = False
        self._may_arrive = False
        """A create that failed on this side may yet be stored on the other."""

    def run(self) -> None:
        try:
            self._edit_until_stopped()
        finally:
            try:
                self._clean_up()
                self._channel.close()
            finally:
                self.finished.set()

    def _edit_until_stopped(self) -> None:
        due = time.perf_counter()
        while not self.stop.wait(max(due - time.perf_counter(), 0)):
            began = time.perf_counter()
            status = self._delete(self._plan.timeout) if self._may_exist else self._create()
            if status == "OK":
                self.tally.latencies.add(time.perf_counter() - began)
            else:
                self.tally.errors[status] += 1
            # Edits that a slow one held up are not made up for in a burst.
            due = max(due + 1 / self._plan.edits_per_second, time.perf_counter())

    def _create(self) -> str:
        entry = bank_pb2.Entry(
            id=self._id,
            # New each time, so that the server has to embed it as it would a real edit.
            claim=f"Load test marker {uuid.uuid4().hex}",
            correction="Made by `claimsieve load`, and safe to delete.",
            false_from=_DAY,
            false_until=_DAY,
        )
        request = bank_pb2.CreateEntryRequest(entry=entry, bank=self._bank)
        self._may_exist = True
        try:
            self._stub.CreateEntry(request, timeout=self._plan.timeout, metadata=self._headers)
        except grpc.RpcError as failure:
            status = failure.code().name
            self._may_exist = status not in _REFUSALS
            self._may_arrive |= self._may_exist
            return status
        return "OK"

    def _delete(self, timeout: float) -> str:
        request = bank_pb2.DeleteEntryRequest(id=self._id, bank=self._bank)
        status = "OK"
        try:
            self._stub.DeleteEntry(request, timeout=timeout, metadata=self._headers)
        except grpc.RpcError as failure:
            status = failure.code().name
        self._may_exist = status not in ("OK", "NOT_FOUND")
        return status

    def _clean_up(self) -> None:
        for attempt in range(_CLEAN_UP_TRIES):
            if not (self._may_exist or self._may_arrive):
                return
            time.sleep(_CLEAN_UP_PAUSE if attempt else 0)
            self._delete(max(self._plan.timeout, _CLEAN_UP_TIMEOUT))
        if self._may_exist:
            self.tally.left_behind = self._id
            log.error(
                "The test entry could not be removed. It matches no post. To remove it:\n"
                "  claimsieve bank remove %s --bank-name %s --server %s",
                *(self._id, self._bank, self._plan.server),
            )
