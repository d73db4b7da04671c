"""What makes an entry or a bank's name valid, and the form in which they are stored."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import astuple, fields, replace

from claimsieve import limits
from claimsieve.errors import InvalidArgumentError, NotFoundError
from claimsieve.types import DEFAULT_BANK, Entry, State

EDITABLE = tuple(field.name for field in fields(Entry) if field.name not in ("id", "revision", "etag"))

_BANK_NAME = re.compile(r"\w[\w.-]{0,63}")
_CONTROL = re.compile(r"[\x00-\x1f]")


def bank_name(name: str) -> str:
    if name and not _BANK_NAME.fullmatch(name):
        raise InvalidArgumentError("must be 1 to 64 letters, digits, '_', '.' or '-'", "bank")
    return name or DEFAULT_BANK


def no_bank(name: str) -> NotFoundError:
    return NotFoundError(f"no bank is named {name!r}")


def normal_tags(tags: Iterable[str]) -> tuple[str, ...]:
    return _distinct(tag.lower() for tag in tags)


def entry_id(entry: Entry) -> str:
    """Made from the claim where there is none, so that importing a file twice adds nothing."""
    wording = " ".join(entry.claim.casefold().split())
    return entry.id.strip() or "c-" + hashlib.sha256(wording.encode(errors="replace")).hexdigest()[:12]


def fields_set(entry: Entry) -> tuple[str, ...]:
    return tuple(name for name in EDITABLE if getattr(entry, name))


def merged(stored: Entry, change: Entry, names: Iterable[str]) -> Entry:
    return replace(stored, **{name: getattr(change, name) for name in names})


def checked(entry: Entry, field: str = "entry") -> Entry:
    """The entry in its stored form."""
    prefix = f"{field}." if field else ""
    limits.at_most(entry.id, limits.ID_CHARS, f"{prefix}id")
    if _CONTROL.search(entry.id.strip()):
        raise InvalidArgumentError("has a control character", f"{prefix}id")
    limits.at_most(entry.variants, limits.VARIANTS, f"{prefix}variants")
    variants = _distinct(entry.variants)
    for name, wording in (("claim", entry.claim), *(("variants", variant) for variant in variants)):
        limits.required(wording, limits.CLAIM_CHARS, prefix + name)
        if not any(character.isalnum() for character in wording):
            raise InvalidArgumentError("has no words", prefix + name)
    limits.at_most(entry.correction, limits.CORRECTION_CHARS, f"{prefix}correction")
    limits.at_most(entry.tags, limits.TAGS, f"{prefix}tags")
    for tag in entry.tags:
        limits.at_most(tag, limits.ID_CHARS, f"{prefix}tags")
    limits.at_most(entry.fact_checks, limits.FACT_CHECKS, f"{prefix}fact_checks")
    for check in entry.fact_checks:
        limits.at_most("".join(map(str, astuple(check))), limits.CORRECTION_CHARS, f"{prefix}fact_checks")
    if entry.false_from and entry.false_until and entry.false_until < entry.false_from:
        raise InvalidArgumentError("is before false_from", f"{prefix}false_until")
    return replace(
        entry,
        id=entry_id(entry),
        claim=entry.claim.strip(),
        variants=variants,
        correction=entry.correction.strip(),
        tags=normal_tags(entry.tags),
        state=entry.state or State.ACTIVE,
    )


def _distinct(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text.strip() for text in texts if text.strip()))
