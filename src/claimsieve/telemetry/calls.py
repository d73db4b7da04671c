"""Observes one call, whichever protocol brought it."""

import asyncio
import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from prometheus_client import Counter, Histogram

from claimsieve import caller
from claimsieve.errors import ClaimsieveError
from claimsieve.telemetry.traces import span

log = logging.getLogger(__name__)

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)

_CALLS = Counter("claimsieve_calls", "Calls by their status.", ["method", "code"])
_LATENCY = Histogram(
    "claimsieve_call_seconds", "Time to answer, for calls that succeeded.", ["method"], buckets=SECONDS
)


@contextmanager
def answering(method: str, headers: Mapping[str, str], deadline: float | None = None) -> Iterator[None]:
    """Sets the current caller. A fault comes out as a ClaimsieveError that tells nothing of its cause."""
    began, code = time.perf_counter(), "OK"
    caller.current.set(caller.Caller.from_headers(headers, deadline))
    with span(method, headers):
        try:
            yield
        except ClaimsieveError as error:
            code = error.code
            raise
        except asyncio.CancelledError:
            code = "DEADLINE_EXCEEDED" if deadline and time.monotonic() >= deadline - 0.05 else "CANCELLED"
            raise
        except Exception:
            code = ClaimsieveError.code
            log.exception("%s failed", method)
            request_id = caller.current.get().request_id
            raise ClaimsieveError(f"internal error; see request {request_id} in the server's log") from None
        finally:
            seconds = time.perf_counter() - began
            _CALLS.labels(method, code).inc()
            if code == "OK":
                _LATENCY.labels(method).observe(seconds)
            # Under overload, a line for each refusal would cost more than the refusal.
            if log.isEnabledFor(logging.INFO) and code != "RESOURCE_EXHAUSTED":
                fields = {"method": method, "code": code, "ms": round(seconds * 1000, 1)}
                log.info("%s %s", method, code, extra={"fields": fields})
