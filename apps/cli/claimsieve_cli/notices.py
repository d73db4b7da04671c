"""Tells the user, once, when the bank that answered may not be the one that they expect."""

from functools import cache

from claimsieve.types import BankVersion
from claimsieve_cli.terminal import say


@cache
def mention_bank(bank: BankVersion) -> None:
    if bank.starter:
        say("No bank is stored, so the starter bank is used. `claimsieve bank import FILE` stores your own.")
    if not bank.size:
        say(f"Bank {bank.name!r} has no active entry to match.")
