import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from claimsieve.errors import InvalidArgumentError
from claimsieve_cli import backend, options
from claimsieve_runtime import wiring
from claimsieve_runtime.wiring import Service

log = logging.getLogger(__name__)

_OPERATING = "In production"
_PORTS = {None: 50051, Service.GATEWAY: 50051, Service.RETRIEVER: 50052, Service.STANCE: 50053}
_FLAGS = {
    None: {"bank", "model", "device", "tokens-file", "http-port"},
    Service.GATEWAY: {"retriever", "stance", "tokens-file", "http-port"},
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
    rating_column: options.RatingColumn = None,
    bank_encoding: options.BankEncoding = None,
    device: options.DeviceName = None,
    workers: Annotated[
        int,
        Option(min=1, max=256, help="Processes that share the ports. Needs Linux."),
    ] = 1,
    tokens_file: Annotated[
        Path | None, Option(help="Who may call, in TOML.", rich_help_panel=_OPERATING)
    ] = None,
    http_port: Annotated[
        int | None, Option(help="Also serve Classify as HTTP and JSON.", rich_help_panel=_OPERATING)
    ] = None,
    metrics_port: Annotated[
        int | None, Option(help="Serve Prometheus metrics.", rich_help_panel=_OPERATING)
    ] = None,
    health_port: Annotated[
        int | None, Option(help="Serve health checks in plaintext.", rich_help_panel=_OPERATING)
    ] = None,
) -> None:
    """Serve the gRPC API until interrupted."""
    from claimsieve.rpc.settings import ServerSettings
    from claimsieve_gateway.settings import GatewaySettings
    from claimsieve_runtime.exposure import check_exposure
    from claimsieve_runtime.serving import Plan
    from claimsieve_runtime.stopping import until_stopped
    from claimsieve_runtime.workers import supervise

    given: dict[str, object] = {
        "retriever": retriever,
        "stance": stance,
        "model": model,
        "bank": bank,
        "device": device,
    }
    given |= {"tokens-file": tokens_file, "http-port": http_port}
    for flag in given.keys() - _FLAGS[service]:
        if given[flag]:
            raise InvalidArgumentError(f"means nothing to `serve {service or ''}".rstrip() + "`", f"--{flag}")
    settings, gateway = (
        wiring.settings(ServerSettings, metrics_port=metrics_port, health_port=health_port),
        None,
    )
    if service in (None, Service.GATEWAY):
        addresses = {"retriever_address": retriever, "stance_address": stance}
        gateway = wiring.settings(GatewaySettings, tokens_file=tokens_file, http_port=http_port, **addresses)
    check_exposure(host, settings, gateway)
    plan = Plan(
        service,
        host,
        settings,
        gateway,
        model,
        backend.bank_file(bank, claim_column, bank_id_column, rating_column, bank_encoding),
        device,
    )
    port = _PORTS[service] if port is None else port

    def announce(address: str) -> None:
        log.info("Serving %s on %s", service or "all three services", address)

    until_stopped(plan.run(port, announce) if workers == 1 else supervise(plan, workers, port, announce))
