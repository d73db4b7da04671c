"""Who is waiting for the current call, and until when. Calls made on its behalf pass both on."""

from contextvars import ContextVar
from dataclasses import dataclass

NAME_HEADER = "claimsieve-caller"


@dataclass(frozen=True, slots=True)
class Caller:
    name: str = ""
    deadline: float | None = None
    """On the clock of time.monotonic."""


current: ContextVar[Caller] = ContextVar("caller", default=Caller())  # noqa: B039 (it is frozen)
