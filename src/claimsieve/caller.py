"""Who is waiting for the current call, and on what terms. Calls made on its behalf pass these on."""

import re
import secrets
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import quote, unquote

from claimsieve import limits

NAME_HEADER = "claimsieve-caller"
REQUEST_ID_HEADER = "x-request-id"
_PRIORITY_HEADER = "claimsieve-priority"
_DRAFTS_HEADER = "claimsieve-drafts-only"

# It goes into logs and headers as it is.
_REQUEST_ID = re.compile(r"[\w.:-]{1,128}", re.ASCII)


@dataclass(frozen=True, slots=True)
class Caller:
    name: str = ""
    deadline: float | None = None
    """On the clock of time.monotonic."""
    request_id: str = ""
    backfill: bool = False
    drafts_only: bool = False
    """Whether a write must leave active entries alone."""
    trace: tuple[tuple[str, str], ...] = ()
    """The headers that make a call part of the current trace."""
    token: str = field(default="", repr=False)
    """As it was presented. It is never passed on."""

    @classmethod
    def from_headers(cls, headers: Mapping[str, str], deadline: float | None) -> Self:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        request_id = headers.get(REQUEST_ID_HEADER, "")
        return cls(
            name=unquote(headers.get(NAME_HEADER, "")).replace("\0", "")[: limits.ID_CHARS],
            deadline=deadline,
            request_id=request_id if _REQUEST_ID.fullmatch(request_id) else secrets.token_hex(8),
            backfill=headers.get(_PRIORITY_HEADER) == "backfill",
            drafts_only=_DRAFTS_HEADER in headers,
            token=token.strip() if scheme.lower() == "bearer" else "",
        )

    def headers(self) -> tuple[tuple[str, str], ...]:
        values = {
            NAME_HEADER: quote(self.name[: limits.ID_CHARS], errors="replace"),
            REQUEST_ID_HEADER: self.request_id,
            _PRIORITY_HEADER: "backfill" if self.backfill else "",
            _DRAFTS_HEADER: "true" if self.drafts_only else "",
        }
        return (*((key, value) for key, value in values.items() if value), *self.trace)


current: ContextVar[Caller] = ContextVar("caller", default=Caller())  # noqa: B039 (it is frozen)
