import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from datetime import date
from typing import Annotated, Any, TypeVar

from typer import Argument, BadParameter, Option, Typer

from claimsieve import calls
from claimsieve.errors import InvalidArgumentError
from claimsieve.files import to_plain, write_entries
from claimsieve.types import DEFAULT_BANK, Entry, Severity, State
from claimsieve_cli import backend, options
from claimsieve_cli.options import OutputFormat
from claimsieve_cli.output import Layout, Line, Output
from claimsieve_cli.terminal import say

T = TypeVar("T")

app = Typer(help="Read and edit the stored banks.", no_args_is_help=True)

_PAGE = 1_000


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise BadParameter("write a day as YYYY-MM-DD") from None


EntryId = Annotated[str, Argument(metavar="ID", help="The entry's id.")]
Variants = Annotated[list[str] | None, Option("--variant", help="Another wording. May be repeated.")]
Correction = Annotated[str | None, Option(help="What is true instead.")]
EntryTags = Annotated[list[str] | None, Option("--tag", help="A label to select it by. May be repeated.")]
EntrySeverity = Annotated[Severity | None, Option(case_sensitive=False, help="How much harm it does.")]
EntryState = Annotated[State | None, Option(case_sensitive=False, help="Only active entries are matched.")]
FalseFrom = Annotated[
    date | None, Option(parser=_day, metavar="YYYY-MM-DD", help="The first day on which it is false.")
]
FalseUntil = Annotated[
    date | None, Option(parser=_day, metavar="YYYY-MM-DD", help="The last day on which it is false.")
]
Etag = Annotated[str, Option(help="Fail if the entry no longer has this etag.", show_default=False)]


def _table_row(line: Line, _: str) -> list[str]:
    period = " to ".join(line[bound] or "any time" for bound in ("false_from", "false_until"))
    details = [line["claim"], *(f"Also: {variant}" for variant in line["variants"])]
    details += [f"Correction: {line['correction']}"] if line["correction"] else []
    details += [f"False from {period}"] if line["false_from"] or line["false_until"] else []
    details += [
        f"Checked: {check['publisher']} {check['rating']} {check['url']}" for check in line["fact_checks"]
    ]
    return [
        line["id"],
        "\n".join(filter(None, (line["state"], line["severity"]))),
        "\n".join(line["tags"]),
        "\n".join(details),
    ]


_ENTRIES = Layout(
    ["id", "claim", "state", "severity", "tags", "correction", "revision"],
    lambda line: {**line, "tags": "|".join(line["tags"])},
    {"id": 24, "state": 8, "tags": 14, "claim": None},
    _table_row,
)
_BANKS = Layout(
    ["name", "entry_count", "revision"],
    lambda line: line,
    {"name": None, "entries": 10, "revision": 10},
    lambda line, _: [line["name"], f"{line['entry_count']:,}", str(line["revision"])],
)


def _call(server: str | None, work: Callable[[calls.BankService], Awaitable[T]]) -> T:
    async def run() -> T:
        async with backend.open_banks(server) as banks:
            return await work(banks)

    return asyncio.run(run())


def _lines(values: Sequence[object]) -> list[Any]:
    return [to_plain(value) for value in values]


def _show(entry: Entry, format: OutputFormat | None) -> None:
    Output(format, _ENTRIES).write(_lines([entry]))


async def _pages(banks: calls.BankService, bank: str) -> AsyncIterator[Sequence[Entry]]:
    page = await banks.list_entries(calls.ListEntriesRequest(bank, _PAGE))
    if not page.entries:
        say(f"Bank {bank or DEFAULT_BANK!r} has no entries. `bank import --starter` stores the starter bank.")
    yield page.entries
    while page.next_page_token:
        page = await banks.list_entries(calls.ListEntriesRequest(bank, _PAGE, page.next_page_token))
        yield page.entries


@app.command()
def add(
    claim: Annotated[str, Argument(help="The false claim, worded as a believer would state it.")],
    id: Annotated[str, Option(help="By default one is made from the claim.", show_default=False)] = "",
    variants: Variants = None,
    correction: Correction = None,
    tags: EntryTags = None,
    severity: EntrySeverity = None,
    state: EntryState = None,
    false_from: FalseFrom = None,
    false_until: FalseUntil = None,
    bank_name: options.BankName = "",
    format: options.Format = None,
    server: options.Server = None,
) -> None:
    """Add an entry. It is matched from the next post on."""
    entry = Entry(
        id,
        claim,
        tuple(variants or ()),
        correction or "",
        tuple(tags or ()),
        severity,
        state,
        false_from,
        false_until,
    )
    _show(_call(server, lambda banks: banks.create_entry(calls.CreateEntryRequest(entry, bank_name))), format)


@app.command()
def get(
    id: EntryId,
    bank_name: options.BankName = "",
    format: options.Format = None,
    server: options.Server = None,
) -> None:
    """Show one entry."""
    _show(_call(server, lambda banks: banks.get_entry(calls.GetEntryRequest(id, bank_name))), format)


@app.command("list")
def list_entries(
    bank_name: options.BankName = "", format: options.Format = None, server: options.Server = None
) -> None:
    """Show a bank's entries, in order of id."""

    async def show(banks: calls.BankService) -> None:
        output = Output(format, _ENTRIES)
        async for entries in _pages(banks, bank_name):
            output.write(_lines(entries))

    _call(server, show)


@app.command()
def names(format: options.Format = None, server: options.Server = None) -> None:
    """Show the stored banks."""
    Output(format, _BANKS).write(
        _lines(_call(server, lambda banks: banks.list_banks(calls.ListBanksRequest())).banks)
    )


@app.command()
def edit(
    id: EntryId,
    claim: Annotated[str | None, Option(help="The claim's new wording.")] = None,
    variants: Variants = None,
    correction: Correction = None,
    tags: EntryTags = None,
    severity: EntrySeverity = None,
    state: EntryState = None,
    false_from: FalseFrom = None,
    false_until: FalseUntil = None,
    clear: Annotated[
        list[str] | None, Option(metavar="FIELD", help="Empty this field. May be repeated.")
    ] = None,
    etag: Etag = "",
    bank_name: options.BankName = "",
    format: options.Format = None,
    server: options.Server = None,
) -> None:
    """Change an entry. --variant and --tag replace the whole list."""
    values: dict[str, Any] = {"claim": claim, "correction": correction, "severity": severity, "state": state}
    values |= {"variants": tuple(variants) if variants else None, "tags": tuple(tags) if tags else None}
    values |= {"false_from": false_from, "false_until": false_until}
    given = {name: value for name, value in values.items() if value is not None}
    mask = calls.FieldMask((*given, *(name.replace("-", "_") for name in clear or ())))
    if not mask.paths:
        raise InvalidArgumentError("nothing to change: see `claimsieve bank edit --help`")
    request = calls.UpdateEntryRequest(Entry(id, etag=etag, **given), mask, bank_name)
    _show(_call(server, lambda banks: banks.update_entry(request)), format)


@app.command()
def remove(
    id: EntryId, etag: Etag = "", bank_name: options.BankName = "", server: options.Server = None
) -> None:
    """Remove an entry."""
    response = _call(server, lambda banks: banks.delete_entry(calls.DeleteEntryRequest(id, bank_name, etag)))
    say(f"Removed {id!r}. The bank is at revision {response.revision}.")


@app.command("import")
def import_file(
    file: Annotated[str | None, Argument(help="A bank file; - for standard input.")] = None,
    starter: Annotated[bool, Option("--starter", help="Import the starter bank instead of a file.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Check and count, but store nothing.")] = False,
    bank_name: options.BankName = "",
    input_format: options.InputFormat = None,
    claim_column: options.ClaimColumn = None,
    id_column: options.IdColumn = None,
    server: options.Server = None,
) -> None:
    """Add or update a file's entries: all of them or none. It is safe to repeat."""
    from claimsieve_retriever.bank.files import STARTER, load_entries

    if bool(file) == starter:
        raise InvalidArgumentError("give either a file or --starter")
    entries = load_entries(
        file or STARTER, claim_column=claim_column, id_column=id_column, format=input_format
    )
    if not entries:
        raise InvalidArgumentError(f"{file} has no entries")
    request = calls.ImportEntriesRequest(tuple(entries), bank_name, dry_run)
    done = _call(server, lambda banks: banks.import_entries(request))
    outcome = "Nothing was stored." if dry_run else f"The bank is at revision {done.revision}."
    say(f"{done.created:,} new, {done.updated:,} changed, {done.unchanged:,} unchanged. {outcome}")


@app.command()
def export(
    file: Annotated[str, Argument(help="Where to write; - for standard output.")] = "-",
    format: Annotated[
        str | None, Option(help="jsonl, json, csv, tsv or xlsx, if the name does not say.")
    ] = None,
    bank_name: options.BankName = "",
    server: options.Server = None,
) -> None:
    """Write a bank as a file that `bank import` and --bank read back whole."""

    async def read(banks: calls.BankService) -> list[Entry]:
        return [entry async for entries in _pages(banks, bank_name) for entry in entries]

    write_entries(_call(server, read), file, format)
