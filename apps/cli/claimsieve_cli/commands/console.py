import asyncio
import logging
from contextlib import AsyncExitStack, aclosing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from claimsieve import calls
from claimsieve.credentials import Credentials, is_loopback
from claimsieve.errors import FailedPreconditionError, InvalidArgumentError, UnauthenticatedError
from claimsieve_cli import options
from claimsieve_runtime import wiring

if TYPE_CHECKING:
    from claimsieve_gateway.settings import GatewaySettings

log = logging.getLogger(__name__)


def console(
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = 8050,
    host_names: Annotated[
        list[str] | None, Option("--host-name", help="A name by which browsers reach it, if not localhost.")
    ] = None,
    tokens_file: Annotated[
        Path | None, Option(help="On its own: make users sign in with these tokens.")
    ] = None,
    bank_name: options.BankName = "",
    server: options.Server = None,
    device: options.DeviceName = None,
) -> None:
    """Serve the web console until interrupted, on its own or against a running gateway."""
    from claimsieve.rpc.settings import ServerSettings
    from claimsieve.settings import Settings
    from claimsieve.telemetry import logs
    from claimsieve.web import WebServer
    from claimsieve_gateway.settings import GatewaySettings
    from claimsieve_runtime.exposure import check_encrypted, check_exposure
    from claimsieve_runtime.stopping import until_stopped
    from claimsieve_workbench.console.app import console_app
    from claimsieve_workbench.console.visit import Console
    from claimsieve_workbench.shelf import Shelf

    if server and (tokens_file or device):
        raise InvalidArgumentError("has its own tokens and device", "--server")
    settings, gateway = (
        wiring.settings(ServerSettings),
        wiring.settings(GatewaySettings, tokens_file=tokens_file),
    )
    (check_encrypted if server else check_exposure)(host, settings, gateway)
    logs.configure(as_json=settings.log_format == "json", error_messages=settings.log_error_messages)
    web = WebServer(host, port, settings)
    # Reached by other names it is shared, and everyone must bring a token of their own.
    shared = bool(host_names) or not is_loopback(host)

    async def run() -> None:
        async with AsyncExitStack() as stack:
            services = await (_remote(stack, server) if server else _local(device, gateway))
            if shared:
                await _require_tokens(services[0])
            shelf = Shelf(wiring.settings(Settings).home / "collections")
            token = "" if shared else Credentials.from_environment().token
            app = console_app(
                Console(*services, shelf, bank_name, wiring.user_name(), token),
                host,
                *map(str.lower, host_names or ()),
            )
            async with web.serving(app):
                log.info("Serving the console on %s", web.url)
                await asyncio.Future()

    until_stopped(run())


async def _remote(stack: AsyncExitStack, server: str) -> tuple[calls.GatewayService, calls.BankService]:
    from claimsieve.rpc.remote import Connection

    own = Credentials.from_environment()
    credentials = replace(own, tls=replace(own, token="a user's").encrypts(server))
    connection = await stack.enter_async_context(
        aclosing(Connection(server, credentials=credentials, as_caller=True))
    )
    return connection.service(calls.GatewayService), connection.service(calls.BankService)


async def _local(
    device: str | None, settings: "GatewaySettings"
) -> tuple[calls.GatewayService, calls.BankService]:
    from claimsieve_gateway.access import Access
    from claimsieve_gateway.bank_front import BankFront
    from claimsieve_gateway.front import Front
    from claimsieve_gateway.tokens import Tokens

    access = Access(Tokens(settings.tokens_file) if settings.tokens_file else None)
    local = await wiring.local_services(device)
    assert local.banks is not None
    return Front(local.gateway, access, settings), BankFront(local.banks, access)


async def _require_tokens(gateway: calls.GatewayService) -> None:
    try:
        await gateway.get_info(calls.GetInfoRequest())
    except UnauthenticatedError:
        return
    raise FailedPreconditionError("a console that others can reach needs tokens, of its own or the gateway's")
