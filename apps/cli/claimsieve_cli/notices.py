"""Tells the user, once, when the bank may not be the one that they expect, or a text could not be read."""

from collections.abc import Sequence
from functools import cache

from claimsieve.types import BankVersion, Caveat
from claimsieve_cli.terminal import say
from claimsieve_runtime.notices import bank_notices

say_once = cache(say)


def mention_bank(bank: BankVersion) -> None:
    for notice in bank_notices(bank):
        say_once(notice)


def caveat_messages(caveats: Sequence[Caveat], count: int) -> list[str]:
    """One for each of a call's items, empty for most. Each different message is also said once."""
    messages = [""] * count
    for caveat in caveats:
        messages[caveat.position] = caveat.message
        say_once(caveat.message)
    return messages
