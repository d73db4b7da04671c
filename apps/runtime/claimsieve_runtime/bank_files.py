"""A bank that is used as it is given, from a file or a list, and is not stored."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from claimsieve import bank_rules
from claimsieve.arguments import as_text, check_many
from claimsieve.errors import InvalidArgumentError
from claimsieve.types import Entry


@dataclass(frozen=True, slots=True)
class BankFile:
    name: str
    entries: Sequence[Entry]


def listed_bank(claims: Iterable[str | Entry]) -> BankFile:
    """A claim may be repeated, but two entries that differ may not share an id."""
    check_many(claims, "bank")
    entries: dict[str, Entry] = {}
    for position, claim in enumerate(claims):
        field = f"bank[{position}]"
        entry = bank_rules.checked(
            claim if isinstance(claim, Entry) else Entry(claim=as_text(claim, field)), field
        )
        if entries.setdefault(entry.id, entry) != entry and isinstance(claim, Entry):
            raise InvalidArgumentError(f"repeats the id {entry.id!r} with other values", field)
    return BankFile("list", tuple(entries.values()))


def read_bank_file(
    path: Path,
    say: Callable[[str], None],
    *,
    claim_column: str | None = None,
    id_column: str | None = None,
    rating_column: str | None = None,
    encoding: str | None = None,
) -> BankFile:
    from claimsieve_retriever.bank.caution import with_unfit_held
    from claimsieve_retriever.bank.files import load_file

    loaded = load_file(
        path, claim_column=claim_column, id_column=id_column, rating_column=rating_column, encoding=encoding
    )
    for notice in loaded.notices:
        say(f"{path.name}: {notice}")
    entries = [with_unfit_held(entry) for entry in loaded.entries]
    if held := sum(entry is not given for entry, given in zip(entries, loaded.entries, strict=True)):
        say(f"{path.name}: {held:,} claims are held for their wording. `bank import --dry-run` lists them.")
    return BankFile(path.name, entries)
