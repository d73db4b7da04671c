"""For bulk work, which would rather be slowed down than fail."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from claimsieve.errors import ResourceExhaustedError

T = TypeVar("T")


async def patiently(call: Callable[[], Awaitable[T]]) -> T:
    """Repeats a call for as long as it is refused with a retry hint."""
    while True:
        try:
            return await call()
        except ResourceExhaustedError as refusal:
            if refusal.retry_after is None:
                raise
            await asyncio.sleep(refusal.retry_after)
