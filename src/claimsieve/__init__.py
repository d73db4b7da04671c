"""Finds known misinformation in posts. This package holds the client and what the services share."""

from typing import TYPE_CHECKING

from claimsieve.credentials import Credentials
from claimsieve.errors import ClaimsieveError
from claimsieve.types import LabelledText, Pair, Post, Stance, Verdict

if TYPE_CHECKING:
    from claimsieve.client import AsyncClient, Client

__all__ = [
    "AsyncClient",
    "ClaimsieveError",
    "Client",
    "Credentials",
    "LabelledText",
    "Pair",
    "Post",
    "Stance",
    "Verdict",
]


def __getattr__(name: str) -> object:
    # On demand, so that commands which open no channel do not pay for importing gRPC.
    if name in ("AsyncClient", "Client"):
        from claimsieve import client

        return getattr(client, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
