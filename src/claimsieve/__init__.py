"""Finds known misinformation in posts. This package has the library, the client and the shared code."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from claimsieve.credentials import Credentials
from claimsieve.errors import ClaimsieveError
from claimsieve.types import Entry, LabelledText, Link, Pair, Post, Stance, Verdict

if TYPE_CHECKING:
    from claimsieve.client import AsyncClient, Client
    from claimsieve.engine import AsyncEngine, Engine
    from claimsieve.engine import open as open
    from claimsieve.results import Result, table

# ONNX Runtime sends usage events to Microsoft unless this is set before it is imported. It is set here
# because every part of claimsieve imports this package first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# `open` is left out, or `from claimsieve import *` would hide the built-in.
__all__ = [
    "AsyncClient",
    "AsyncEngine",
    "ClaimsieveError",
    "Client",
    "Credentials",
    "Engine",
    "Entry",
    "LabelledText",
    "Link",
    "Pair",
    "Post",
    "Result",
    "Stance",
    "Verdict",
    "table",
]

# Imported on demand, so that a program pays only for what it uses.
_MODULES = {
    **dict.fromkeys(("AsyncClient", "Client"), "client"),
    **dict.fromkeys(("AsyncEngine", "Engine", "open"), "engine"),
    **dict.fromkeys(("Result", "table"), "results"),
}


def __getattr__(name: str) -> object:
    if name in _MODULES:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
