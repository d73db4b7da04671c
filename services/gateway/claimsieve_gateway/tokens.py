"""Who may do what: the tokens file, read again whenever it changes."""

import hashlib
import logging
import time
import tomllib
from enum import StrEnum, auto
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, SecretStr, ValidationError, model_validator

from claimsieve.errors import FailedPreconditionError, PermissionDeniedError, UnauthenticatedError
from claimsieve.types import DEFAULT_BANK

log = logging.getLogger(__name__)

EVERY_BANK = "*"
_CHECK_SECONDS = 0.25


class Role(StrEnum):
    CLASSIFY = auto()
    EDIT = auto()
    PUBLISH = auto()


def digest(token: str) -> str:
    """Tokens are long and random, so they need no salt or slow hash."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class Grant(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(min_length=1, max_length=128)
    token: SecretStr | None = Field(None, min_length=16)
    sha256: str | None = Field(None, pattern="^[0-9a-f]{64}$")
    roles: tuple[Role, ...] = Field(min_length=1)
    banks: tuple[str, ...] = (DEFAULT_BANK,)
    posts_per_second: PositiveFloat | None = None

    @model_validator(mode="after")
    def _has_one_secret(self) -> Self:
        if (self.token is None) == (self.sha256 is None):
            raise ValueError("give either `token` or its `sha256`")
        return self

    def has(self, role: Role) -> bool:
        return role in self.roles or (role is Role.EDIT and Role.PUBLISH in self.roles)

    def covers(self, bank: str) -> bool:
        return EVERY_BANK in self.banks or (bank or DEFAULT_BANK) in self.banks

    def require(self, roles: tuple[Role, ...], *banks: str) -> None:
        """Any one of the roles, and every one of the banks."""
        if not any(map(self.has, roles)):
            raise PermissionDeniedError(f"token {self.name!r} lacks the role {' or '.join(roles)}")
        for bank in banks:
            if not self.covers(bank):
                which = "every bank" if bank == EVERY_BANK else f"bank {(bank or DEFAULT_BANK)[:64]!r}"
                raise PermissionDeniedError(f"token {self.name!r} does not cover {which}")


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    tokens: list[Grant]


def read_grants(path: Path) -> dict[str, Grant]:
    """By their tokens' digests. No message quotes the file."""
    try:
        listed = _File(**tomllib.loads(path.read_text(encoding="utf-8-sig"))).tokens
    except ValidationError as error:
        problem = error.errors()[0]
        place = " ".join(str(part + 1) if isinstance(part, int) else part for part in problem["loc"])
        raise FailedPreconditionError(f"{path}: {place}: {problem['msg']}") from None
    except (ValueError, OSError) as error:
        raise FailedPreconditionError(f"{path} is no TOML file of tokens: {error}") from None
    grants = {
        digest(grant.token.get_secret_value()) if grant.token else str(grant.sha256): grant
        for grant in listed
    }
    if len(grants) < len(listed):
        raise FailedPreconditionError(f"{path} has one token twice")
    return grants


class Tokens:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._version = self._stamp()
        self._grants = read_grants(path)
        self._checked = time.monotonic()
        self._broken = False

    def grant(self, token: str) -> Grant:
        self.reload()
        if not token:
            raise UnauthenticatedError(
                "send the header `authorization: Bearer TOKEN`, or set CLAIMSIEVE_TOKEN"
            )
        if (grant := self._grants.get(digest(token))) is None:
            raise UnauthenticatedError("the token is not known")
        return grant

    def reload(self) -> bool:
        """Whether the file is sound. Until it is, the last sound one holds, so a typo drops no traffic."""
        if time.monotonic() - self._checked > _CHECK_SECONDS:
            self._checked = time.monotonic()
            if (version := self._stamp()) != self._version:
                self._version = version
                try:
                    self._grants, self._broken = read_grants(self._path), False
                    log.info("Read %d tokens from %s", len(self._grants), self._path)
                except FailedPreconditionError as error:
                    self._broken = True
                    log.error("Keeping the earlier tokens: %s", error)
        return not self._broken

    def _stamp(self) -> tuple[int, ...]:
        try:
            status = self._path.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_mtime_ns, status.st_ctime_ns, status.st_size
