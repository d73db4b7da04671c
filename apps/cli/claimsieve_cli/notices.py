"""Tells the user, once, when the bank that answered may not be the one that they expect."""

from functools import cache

from claimsieve.types import BankVersion
from claimsieve_cli.terminal import say

_say_once = cache(say)


def mention_bank(bank: BankVersion) -> None:
    if bank.starter:
        _say_once(
            "No bank is stored, so the starter bank is used. `claimsieve bank import FILE` stores your own."
        )
    if not bank.size:
        _say_once(f"Bank {bank.name!r} has no active entry to match.")
    if bank.stale_seconds:
        _say_once(f"Bank {bank.name!r} may be out of date: the answers are from revision {bank.revision}.")
