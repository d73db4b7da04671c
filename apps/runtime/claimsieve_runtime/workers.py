"""Runs a server as several processes on one port, for when one interpreter cannot feed the models.

The kernel spreads connections, not calls, so callers need several connections. The supervisor answers the
health and metrics ports itself, on behalf of all the workers.
"""

import asyncio
import socket
import sys
from collections.abc import Iterator, Mapping
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from functools import partial

from prometheus_client import REGISTRY, CollectorRegistry, Metric, disable_created_metrics

from claimsieve import calls
from claimsieve.errors import FailedPreconditionError, UnavailableError
from claimsieve.rpc.health import LIVENESS, Health
from claimsieve.rpc.listening import cannot_listen
from claimsieve.rpc.methods import service_name
from claimsieve_runtime import children, private
from claimsieve_runtime.children import Child, Ready
from claimsieve_runtime.serving import Plan

_CHECK_SECONDS = 0.5
# A worker whose event loop is stuck for this long fails the liveness check.
_ANSWER_SECONDS = 5.0


async def supervise(plan: Plan, count: int, port: int, ready: Ready) -> None:
    """Runs until cancelled. If any worker ends, all do: whatever restarts servers starts them afresh."""
    if sys.platform != "linux":
        raise FailedPreconditionError("--workers needs Linux, where processes can share a port's connections")
    plan.configure_logs()
    settings, health = private.worker_settings(plan.device), Health(plan.host, plan.settings.health_port)
    named: dict[str, Child] = {}
    async with health.alive(), AsyncExitStack() as stack:
        port = stack.enter_context(_reserve(plan.host, port)).getsockname()[1]
        own = replace(
            plan, settings=plan.settings.model_copy(update={"health_port": None, "metrics_port": None})
        )
        if plan.gateway and plan.gateway.http_port is not None:
            http_port = stack.enter_context(_reserve(plan.host, plan.gateway.http_port)).getsockname()[1]
            own = replace(own, gateway=plan.gateway.model_copy(update={"http_port": http_port}))
        registry = CollectorRegistry()
        registry.register(_Metrics(named))
        plan.open_monitoring(health, registry)

        if plan.service is None and (
            stance := await stack.enter_async_context(private.shared_stance(settings, partial(_stance, own)))
        ):
            named["stance"], own = stance, replace(own, shared_stance=stance.address)
        work = [partial(own.run, port, worker=number) for number in range(count)]
        threads = max(settings.threads // count, 1)
        drain_seconds = plan.settings.drain_seconds + plan.settings.grace_seconds
        workers = await stack.enter_async_context(children.running(work, threads, drain_seconds))
        named |= {str(number): worker for number, worker in enumerate(workers)}

        names = ["", *map(service_name, plan.protocols)]
        await health.report(names, serving=True)
        stack.push_async_callback(health.report, names, serving=False)
        ready(workers[0].address)
        while not any(child.ended for child in named.values()):
            await health.report([LIVENESS], serving=await asyncio.to_thread(_all_answer, named))
            await asyncio.sleep(_CHECK_SECONDS)
        raise UnavailableError("a worker has ended")


class _Metrics:
    """Every worker's metrics, told apart by the label `worker`."""

    def __init__(self, workers: Mapping[str, Child]) -> None:
        self._workers = workers

    def collect(self) -> Iterator[Metric]:
        merged: dict[str, Metric] = {}
        for name, worker in list(self._workers.items()):
            with suppress(UnavailableError):
                for own in worker.ask(_own_metrics, _ANSWER_SECONDS):
                    family = merged.setdefault(own.name, Metric(own.name, own.documentation, own.type))
                    family.samples += [
                        sample._replace(labels={**sample.labels, "worker": name}) for sample in own.samples
                    ]
        return iter(merged.values())


def _own_metrics() -> list[Metric]:
    disable_created_metrics()  # type: ignore[no-untyped-call]
    return list(REGISTRY.collect())


def _all_answer(workers: Mapping[str, Child]) -> bool:
    try:
        for worker in workers.values():
            worker.ask(bool, _ANSWER_SECONDS)
    except UnavailableError:
        return False
    return True


async def _stance(plan: Plan, stack: AsyncExitStack) -> calls.StanceService:
    stack.enter_context(plan.observed("stance"))
    return await plan.start_stance()


def _reserve(host: str, port: int) -> socket.socket:
    """Binds alone first, which fails if the port is in use, and only then lets the workers share it."""
    try:
        family, kind, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        reserved = socket.socket(family, kind)
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(address)
    except OSError:
        raise cannot_listen(host, port) from None
    reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    return reserved
