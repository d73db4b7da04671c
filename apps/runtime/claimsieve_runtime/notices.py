"""What to tell the user when the bank may not be the one that they expect."""

from collections.abc import Iterator

from claimsieve.types import BankVersion


def bank_notices(bank: BankVersion) -> Iterator[str]:
    if bank.starter:
        yield "Nothing is published, so the starter bank is used. `claimsieve bank import FILE` adds yours."
    if not bank.size:
        yield f"Bank {bank.name!r} has no active entry to match."
    if bank.stale_seconds:
        yield f"Bank {bank.name!r} may be out of date: the answers are from revision {bank.revision}."
