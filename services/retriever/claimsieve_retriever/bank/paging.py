"""Page sizes and tokens."""

import base64
from collections.abc import Callable
from typing import TypeVar

from claimsieve.errors import InvalidArgumentError

T = TypeVar("T")

_DEFAULT_SIZE = 100
_LARGEST_SIZE = 1_000


def page_size(asked: int) -> int:
    if asked < 0:
        raise InvalidArgumentError(f"is negative; it must be from 1 to {_LARGEST_SIZE:,}", "page_size")
    return min(asked or _DEFAULT_SIZE, _LARGEST_SIZE)


def to_token(position: object) -> str:
    return base64.b64encode(str(position).encode()).decode()


def from_token(token: str, read: Callable[[str], T]) -> T:
    try:
        return read(base64.b64decode(token, validate=True).decode())
    except ValueError:
        raise InvalidArgumentError("is not a token that this call gave out", "page_token") from None
