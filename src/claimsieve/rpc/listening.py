"""Binds a gRPC server to its port."""

import grpc

from claimsieve.errors import FailedPreconditionError

UNIX = "unix:"
"""A host that starts with this is a socket's path, and has no port."""


def cannot_listen(host: str, port: int) -> FailedPreconditionError:
    return FailedPreconditionError(
        f"cannot listen on {host}:{port}: the port is in use, or the address is not this machine's"
    )


def listen(server: grpc.aio.Server, host: str, port: int, tls: grpc.ServerCredentials | None = None) -> str:
    """Returns the address, with the port that was taken."""
    if host.startswith(UNIX):
        server.add_insecure_port(host)
        return host
    host = f"[{host}]" if ":" in host else host
    address = f"{host}:{port}"
    try:
        return f"{host}:{server.add_secure_port(address, tls) if tls else server.add_insecure_port(address)}"
    except RuntimeError:
        raise cannot_listen(host, port) from None
