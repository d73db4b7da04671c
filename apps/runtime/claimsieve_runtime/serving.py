"""One server process's life: take the ports, load and warm up, serve, drain."""

import asyncio
import gc
import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, AsyncExitStack, aclosing
from dataclasses import dataclass, replace
from typing import Any

from prometheus_client import REGISTRY, CollectorRegistry, disable_created_metrics, start_http_server

from claimsieve import calls
from claimsieve.credentials import Credentials
from claimsieve.rpc.health import Health
from claimsieve.rpc.listening import cannot_listen
from claimsieve.rpc.remote import Connection
from claimsieve.rpc.server import Server
from claimsieve.rpc.settings import ServerSettings
from claimsieve.telemetry import logs, traces
from claimsieve.types import Pair, Query, Reason
from claimsieve_gateway.access import Access
from claimsieve_gateway.settings import GatewaySettings
from claimsieve_gateway.tokens import Tokens
from claimsieve_runtime import private, wiring
from claimsieve_runtime.bank_files import BankFile
from claimsieve_runtime.notices import bank_notices
from claimsieve_runtime.wiring import Service

log = logging.getLogger(__name__)

# Of many lengths, so that several batches run at once and every session of a model is opened.
_WARM_UP = tuple("The harbour is open. " * count for count in range(1, 9))
_WARM_UP_BACKLOG = tuple(f"Pier {number}. " + "The harbour is open. " * 10 for number in range(32))
_LOADING_POLL_SECONDS = 0.5


@dataclass(frozen=True, slots=True)
class Plan:
    service: Service | None
    host: str
    settings: ServerSettings
    gateway: GatewaySettings | None
    """None for an inner service."""
    model: str
    entries: BankFile | None
    device: str | None
    shared_stance: str = ""
    """For a worker, the address of the stance process that it shares with the others."""

    @property
    def protocols(self) -> list[type]:
        if self.service is Service.STANCE:
            return [calls.StanceService]
        main = calls.GatewayService if self.gateway else calls.RetrieverService
        return [main] if self.entries else [main, calls.BankService]

    def configure_logs(self) -> None:
        logs.configure(
            as_json=self.settings.log_format == "json", error_messages=self.settings.log_error_messages
        )

    def observed(self, name: str) -> AbstractContextManager[None]:
        self.configure_logs()
        return traces.exporting(f"claimsieve-{name}")

    async def run(self, port: int, ready: Callable[[str], None], *, worker: int | None = None) -> None:
        """Serves until it is cancelled. A `worker` shares its ports with the others."""
        with self.observed(self.service or "all"):
            await self._run(port, ready, worker)

    async def _run(self, port: int, ready: Callable[[str], None], worker: int | None) -> None:
        shared = worker is not None
        server = Server(self.host, port, self.settings, shared=shared, inner=self.gateway is None)
        tokens = self.gateway and self.gateway.tokens_file
        access, web = Access(Tokens(tokens) if tokens else None), None
        if self.gateway and self.gateway.http_port is not None:
            from claimsieve.web import WebServer

            web = WebServer(self.host, self.gateway.http_port, self.settings, shared=shared)
        async with server.health.alive(), AsyncExitStack() as stack:
            self.open_monitoring(server.health, REGISTRY)
            services = await self._services(stack, access)
            if web:
                from claimsieve.web import for_this_machine
                from claimsieve_gateway.http import http_app

                app = http_app(services[calls.GatewayService], access)
                await stack.enter_async_context(web.serving(app if tokens else for_this_machine(app)))
                if not worker:
                    log.info("The HTTP API is on %s", web.url)
            await stack.enter_async_context(server.serving(services))
            # What is loaded by now stays, and a full collection would stall calls to scan it.
            gc.freeze()
            ready(server.address)
            await asyncio.Future()

    def open_monitoring(self, health: Health, metrics: CollectorRegistry) -> None:
        if health.address:
            log.info("Health checks are on %s", health.address)
        if (port := self.settings.metrics_port) is None:
            return
        disable_created_metrics()  # type: ignore[no-untyped-call]
        try:
            listener, _ = start_http_server(port, self.host, metrics)
        except OSError:
            raise cannot_listen(self.host, port) from None
        log.info("Metrics are on http://%s:%d/metrics", self.host, listener.server_port)

    async def _services(self, stack: AsyncExitStack, access: Access) -> dict[type, Any]:
        if self.service is Service.STANCE:
            return {calls.StanceService: await self.start_stance()}
        if self.gateway is None:
            retriever, banks = await self._retriever()
            return {calls.RetrieverService: retriever} | ({calls.BankService: banks} if banks else {})
        from claimsieve.batching import gather
        from claimsieve.text import warm_up
        from claimsieve_gateway.bank_front import BankFront
        from claimsieve_gateway.front import Front
        from claimsieve_gateway.gateway import Gateway

        if self.service is Service.GATEWAY:
            own = replace(Credentials.from_environment(), token="")
            first, second = [
                await stack.enter_async_context(aclosing(Connection(address, credentials=own, direct=True)))
                for address in (self.gateway.retriever_address, self.gateway.stance_address)
            ]
            retriever, banks = first.service(calls.RetrieverService), first.service(calls.BankService)
            stance = second.service(calls.StanceService)
            await asyncio.to_thread(warm_up)
        else:
            scoring = (
                private.connect(stack, self.shared_stance, calls.StanceService)
                if self.shared_stance
                else self.start_stance()
            )
            starting: list[Any] = [self._retriever(), scoring, asyncio.to_thread(warm_up)]
            (retriever, banks), stance, _ = await gather(*starting)
        front = Front(Gateway(retriever, stance), access, self.gateway)
        return {calls.GatewayService: front} | (
            {calls.BankService: BankFront(banks, access)} if banks else {}
        )

    async def start_stance(self) -> calls.StanceService:
        stance = await wiring.start_stance(self.device, self.model, serving=True)
        # A replica takes its full memory now, with full batches on several threads, rather than under load.
        texts = [*_WARM_UP, *(_WARM_UP_BACKLOG if self.service else ())]
        for screened in (True, False):
            pairs = tuple(Pair(text, "It is shut.") for text in texts)
            await stance.score(calls.ScoreRequest(pairs, "", screened))
        return stance

    async def _retriever(self) -> tuple[calls.RetrieverService, calls.BankService | None]:
        from claimsieve_retriever.metrics import BankCollector
        from claimsieve_retriever.switching import SwitchingRetriever

        retriever, banks = await wiring.start_retriever(
            self.device, self.entries, allow_starter=not self.service, wait_for_models=False
        )
        if isinstance(retriever, SwitchingRetriever):
            REGISTRY.register(BankCollector(retriever.states))
        request = calls.RetrieveRequest(tuple(map(Query, _WARM_UP)))
        for notice in bank_notices((await self._warmed(retriever, request)).bank):
            log.info(notice)
        # Every bank, since one that is not loaded could not be when the database is away.
        for bank in (await banks.list_banks(calls.ListBanksRequest())).banks if banks else ():
            await self._warmed(retriever, replace(request, bank=bank.name))
        return retriever, banks

    async def _warmed(
        self, retriever: calls.RetrieverService, request: calls.RetrieveRequest
    ) -> calls.RetrieveResponse:
        """A bank with other languages needs its multilingual index. Only a download is not waited for."""
        from claimsieve.models.prepare import is_prepared
        from claimsieve_retriever.settings import RetrieverSettings

        settings = wiring.settings(RetrieverSettings, device=self.device)
        response = await retriever.retrieve(request)
        if not response.caveats:
            return response
        if await asyncio.to_thread(is_prepared, settings.multilingual_recipe(), settings):
            while any(caveat.reason is Reason.MODEL_LOADING for caveat in response.caveats):
                await asyncio.sleep(_LOADING_POLL_SECONDS)
                response = await retriever.retrieve(request)
        return response
