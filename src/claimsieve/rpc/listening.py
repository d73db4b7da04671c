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
    is_socket = host.startswith(UNIX)
    host = f"[{host}]" if ":" in host and not is_socket else host
    address = host if is_socket else f"{host}:{port}"
    try:
        taken = server.add_secure_port(address, tls) if tls else server.add_insecure_port(address)
    except RuntimeError:
        raise cannot_listen(host, port) from None
    return host if is_socket else f"{host}:{taken}"
