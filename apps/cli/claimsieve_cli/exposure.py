"""Refuses to listen beyond loopback without credentials."""

from claimsieve.credentials import is_loopback
from claimsieve.errors import FailedPreconditionError
from claimsieve.rpc.settings import ServerSettings
from claimsieve_gateway.settings import GatewaySettings

_TLS = "CLAIMSIEVE_TLS_CERT and CLAIMSIEVE_TLS_KEY"


def check_exposure(host: str, server: ServerSettings, gateway: GatewaySettings | None) -> None:
    """`gateway` is None for an inner service, which knows no tokens."""
    if is_loopback(host):
        return
    if gateway is None and not server.tls_client_ca:
        needs = f"mutual TLS: set {_TLS}, and CLAIMSIEVE_TLS_CLIENT_CA"
    elif gateway and not gateway.tokens_file:
        needs = "tokens: make one with `claimsieve token NAME --file FILE`, and set CLAIMSIEVE_TOKENS_FILE"
    elif gateway and not (server.tls_cert or gateway.behind_tls_proxy):
        needs = f"TLS, or tokens would travel in the clear: set {_TLS}, or CLAIMSIEVE_BEHIND_TLS_PROXY=true"
    else:
        return
    raise FailedPreconditionError(f"{host} is beyond loopback, so the server needs {needs}")
