"""Refuses to listen beyond loopback without credentials."""

from claimsieve.credentials import is_loopback
from claimsieve.errors import FailedPreconditionError
from claimsieve.rpc.settings import ServerSettings
from claimsieve_gateway.settings import GatewaySettings

_TLS = "CLAIMSIEVE_TLS_CERT and CLAIMSIEVE_TLS_KEY"


def check_exposure(host: str, server: ServerSettings, gateway: GatewaySettings | None) -> None:
    """`gateway` is None for an inner service, which knows no tokens."""
    if gateway is None:
        _require(host, server.tls_client_ca, f"mutual TLS: set {_TLS}, and CLAIMSIEVE_TLS_CLIENT_CA")
    else:
        how = "make one with `claimsieve token NAME --file FILE`, and set CLAIMSIEVE_TOKENS_FILE"
        _require(host, gateway.tokens_file, f"tokens: {how}")
        check_encrypted(host, server, gateway)


def check_encrypted(host: str, server: ServerSettings, gateway: GatewaySettings) -> None:
    needs = f"TLS, or tokens would travel in the clear: set {_TLS}, or CLAIMSIEVE_BEHIND_TLS_PROXY=true"
    _require(host, server.tls_cert or gateway.behind_tls_proxy, needs)


def _require(host: str, present: object, needs: str) -> None:
    if not (present or is_loopback(host)):
        raise FailedPreconditionError(f"{host} is beyond loopback, so the server needs {needs}")
