import asyncio
import signal
from contextlib import AsyncExitStack
from enum import StrEnum, auto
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
) -> None:
    """Serve the gRPC API until interrupted."""
    given = {"retriever": retriever, "stance": stance, "model": model, "bank": bank, "device": device}
    for flag in given.keys() - _FLAGS[service]:
        if given[flag]:
            raise InvalidArgumentError(f"means nothing to `serve {service or ''}".rstrip() + "`", f"--{flag}")
    entries = backend.bank_file(bank, claim_column, bank_id_column)

    async def start(stack: AsyncExitStack) -> dict[type, object]:
        if service is Service.STANCE:
            return {calls.StanceService: await backend.start_stance(device, model)}
        if service is Service.GATEWAY:
            return await _gateway_alone(stack, retriever, stance)
        if service is Service.RETRIEVER:
            searcher = await backend.start_retriever(device, entries, allow_starter=False)
            mention_bank((await searcher.retrieve(calls.RetrieveRequest(()))).bank)
            return {calls.RetrieverService: searcher} | _editor(entries)
        gateway = await backend.local_gateway(device, entries, model)
        mention_bank((await gateway.rank(calls.RankRequest(("Loads the default bank.",)))).bank)
        return {calls.GatewayService: gateway} | _editor(entries)

    async def run() -> None:
        from claimsieve.rpc.server import Server

        server = Server(host, _PORTS[service] if port is None else port)
        async with AsyncExitStack() as stack, server.serving(await start(stack)):
            stop, loop = asyncio.Event(), asyncio.get_running_loop()
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
            say(f"Serving {service or 'all three services'} on {server.address}")
            await stop.wait()

    asyncio.run(run())


def _editor(entries: backend.BankFile | None) -> dict[type, object]:
    """A server on a bank file offers no edits, since it would never use them."""
    from claimsieve_retriever.bank.editor import BankEditor

    return {} if entries else {calls.BankService: BankEditor(backend.open_store())}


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
