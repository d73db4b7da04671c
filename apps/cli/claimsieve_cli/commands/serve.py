import asyncio
import gc
import signal
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import partial
from typing import Annotated

from typer import Argument, Option

from claimsieve import calls
from claimsieve.errors import InvalidArgumentError
from claimsieve_cli import backend, options
from claimsieve_cli.notices import mention_bank
from claimsieve_cli.terminal import say


class Service(StrEnum):
    GATEWAY = auto()
    RETRIEVER = auto()
    STANCE = auto()


_PORTS = {None: 50051, Service.GATEWAY: 50051, Service.RETRIEVER: 50052, Service.STANCE: 50053}
_FLAGS = {
    None: {"bank", "model", "device"},
    Service.GATEWAY: {"retriever", "stance"},
    Service.RETRIEVER: {"bank", "device"},
    Service.STANCE: {"model", "device"},
}


def serve(
    service: Annotated[
        Service | None, Argument(help="One service. By default all three, in one process.")
    ] = None,
    host: Annotated[str, Option(envvar="CLAIMSIEVE_HOST", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[
        int | None,
        Option(
            min=0,
            max=65535,
            help="By default 50051, 50052 for a retriever, 50053 for stance. 0 takes a free one.",
        ),
    ] = None,
    retriever: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Where a gateway finds the retriever.")
    ] = None,
    stance: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Where a gateway finds the stance service.")
    ] = None,
    model: options.StanceModel = "",
    bank: options.BankFile = None,
    claim_column: options.ClaimColumn = None,
    bank_id_column: options.BankIdColumn = None,
    device: options.DeviceName = None,
    workers: Annotated[
        int,
        Option(min=1, max=256, help="Processes that share the port, each with its own models. Needs Linux."),
    ] = 1,
) -> None:
    """Serve the gRPC API until interrupted."""
    given = {"retriever": retriever, "stance": stance, "model": model, "bank": bank, "device": device}
    for flag in given.keys() - _FLAGS[service]:
        if given[flag]:
            raise InvalidArgumentError(f"means nothing to `serve {service or ''}".rstrip() + "`", f"--{flag}")
    entries = backend.bank_file(bank, claim_column, bank_id_column)
    plan = _Plan(service, host, retriever, stance, model, entries, device)
    port = _PORTS[service] if port is None else port

    def announce(address: str) -> None:
        say(f"Serving {service or 'all three services'} on {address}")

    if workers == 1:
        plan.serve(port, announce, shared=False)
    else:
        from claimsieve_cli.workers import supervise

        supervise(partial(plan.serve, shared=True), workers, host, port, announce)


@dataclass(frozen=True, slots=True)
class _Plan:
    service: Service | None
    host: str
    retriever: str | None
    stance: str | None
    model: str
    entries: backend.BankFile | None
    device: str | None

    def serve(self, port: int, ready: Callable[[str], None], *, shared: bool) -> None:
        from claimsieve.rpc.server import Server

        async def run() -> None:
            server = Server(self.host, port, shared=shared)
            async with AsyncExitStack() as stack, server.serving(await self._start(stack)):
                stop, loop = asyncio.Event(), asyncio.get_running_loop()
                for number in (signal.SIGINT, signal.SIGTERM):
                    signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
                # What is loaded by now stays, and a full collection would stall calls to scan it.
                gc.freeze()
                ready(server.address)
                await stop.wait()

        asyncio.run(run())

    async def _start(self, stack: AsyncExitStack) -> dict[type, object]:
        if self.service is Service.STANCE:
            return {calls.StanceService: await backend.start_stance(self.device, self.model)}
        if self.service is Service.GATEWAY:
            return await _gateway_alone(stack, self.retriever, self.stance)
        if self.service is Service.RETRIEVER:
            searcher, banks = await backend.start_retriever(self.device, self.entries, allow_starter=False)
            mention_bank((await searcher.retrieve(calls.RetrieveRequest(()))).bank)
            return {calls.RetrieverService: searcher} | ({calls.BankService: banks} if banks else {})
        local = await backend.local_services(self.device, self.entries, self.model)
        mention_bank((await local.gateway.rank(calls.RankRequest(("Loads the default bank.",)))).bank)
        return {calls.GatewayService: local.gateway} | (
            {calls.BankService: local.banks} if local.banks else {}
        )


async def _gateway_alone(
    stack: AsyncExitStack, retriever: str | None, stance: str | None
) -> dict[type, object]:
    from claimsieve.text import warm_up
    from claimsieve_gateway.gateway import Gateway
    from claimsieve_gateway.settings import GatewaySettings

    chosen = backend.settings(GatewaySettings, retriever_address=retriever, stance_address=stance)
    searcher = await stack.enter_async_context(
        backend.remote(chosen.retriever_address, calls.RetrieverService)
    )
    banks = await stack.enter_async_context(backend.remote(chosen.retriever_address, calls.BankService))
    scorer = await stack.enter_async_context(backend.remote(chosen.stance_address, calls.StanceService))
    warm_up()
    return {calls.GatewayService: Gateway(searcher, scorer), calls.BankService: banks}
