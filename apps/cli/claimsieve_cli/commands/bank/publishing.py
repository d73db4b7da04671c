"""Before publishing: what an entry overlaps with, and what it would flag."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from typing import Annotated

from typer import Argument, Option, Typer

from claimsieve import calls
from claimsieve.errors import ClaimsieveError, FailedPreconditionError
from claimsieve.types import ClassifyOptions, Entry, Relation, State, Verdict
from claimsieve_cli import options, rows, verdicts
from claimsieve_cli.commands.bank.calling import all_entries, call
from claimsieve_cli.notices import say_once
from claimsieve_cli.output import Layout, Line, Output, excerpt
from claimsieve_cli.terminal import say
from claimsieve_runtime import wiring

app = Typer()

_CLAIMS_A_CALL = 128
_OVERLAPS = Layout(
    ["id", "claim", "relation", "other_id", "other_claim", "similarity"],
    lambda line: line,
    {"relation": 14, "entry": None, "other entry": None},
    lambda line, _: [
        line["relation"],
        f"{line['id']}\n{line['claim']}",
        f"{line['other_id']}\n{line['other_claim']}",
    ],
)


def mention_overlaps(entry: Entry, bank: str, server: str | None) -> None:
    async def check() -> calls.CheckClaimsResponse:
        async with wiring.open_gateway(server, None) as gateway:
            return await gateway.check_claims(calls.CheckClaimsRequest((entry.claim,), bank, entry.revision))

    try:
        checked = asyncio.run(check())
    except ClaimsieveError as error:
        say(f"The entry is stored, but could not be compared with the others: {error}")
        return
    for caveat in checked.caveats:
        say(f"The entry is stored, but could not be compared with all the others. {caveat.message}")
    for found in (found for found in checked.overlaps if found.id != entry.id):
        if found.relation is Relation.DUPLICATE:
            say(f"Near-duplicate of {found.id!r}: {excerpt(found.claim)}")
            say("  `bank merge` makes one entry of the two.")
        else:
            say(f"Contradicts {found.id!r}: {excerpt(found.claim)}")
            say("  A post that debunks one may be said to spread the other.")


@app.command()
def check(
    ids: Annotated[list[str] | None, Argument(metavar="[ID]...", help="By default, every entry.")] = None,
    bank_name: options.BankName = "",
    format: options.Format = None,
    server: options.Server = None,
) -> None:
    """List the entries that repeat or contradict each other."""
    entries = (
        _named(ids, bank_name, server) if ids else call(server, lambda banks: all_entries(banks, bank_name))
    )
    entries = [entry for entry in entries if ids or entry.state is not State.RETIRED]

    async def run() -> int:
        output, seen = Output(format, _OVERLAPS), set()
        async with wiring.open_gateway(server, None) as gateway:
            for start in range(0, len(entries), _CLAIMS_A_CALL):
                part = entries[start : start + _CLAIMS_A_CALL]
                request = calls.CheckClaimsRequest(tuple(entry.claim for entry in part), bank_name)
                found = []
                checked = await gateway.check_claims(request)
                for caveat in checked.caveats:
                    say_once(f"Some entries could not be compared. {caveat.message}")
                for other in checked.overlaps:
                    entry = part[other.position]
                    if entry.id != other.id and (pair := frozenset((entry.id, other.id))) not in seen:
                        seen.add(pair)
                        line = {"id": entry.id, "claim": entry.claim, "relation": other.relation}
                        found.append(
                            line
                            | {
                                "other_id": other.id,
                                "other_claim": other.claim,
                                "similarity": other.similarity,
                            }
                        )
                output.write(found)
        return len(seen)

    say(f"{asyncio.run(run()):,} overlaps among {len(entries):,} entries.")


class _Flagged(Output):
    """Leaves out the posts that no entry touches, and counts all."""

    def __init__(self, format: options.OutputFormat | None) -> None:
        super().__init__(format, verdicts.layout())
        self.counts: Counter[str] = Counter()

    def write(self, lines: Sequence[Line], texts: Sequence[str] = ()) -> None:
        self.counts.update(line["verdict"] for line in lines if "verdict" in line)
        kept = [(line, text) for line, text in zip(lines, texts, strict=True) if line.get("matches")]
        super().write([{**line, "text": text} for line, text in kept], [text for _, text in kept])


@app.command("try")
def try_entries(
    ids: Annotated[
        list[str] | None, Argument(metavar="[ID]...", help="By default, every draft and shadow entry.")
    ] = None,
    input: options.Input = None,
    threshold: Annotated[float | None, Option(help="A score to try, from 0 to 1.")] = None,
    bank_name: options.BankName = "",
    format: options.Format = None,
    input_format: options.InputFormat = None,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    server: options.Server = None,
    device: options.DeviceName = None,
) -> None:
    """Show the posts in a file that entries would match if they were published. Nothing is changed."""
    source = rows.post_source(None, input, text_column, id_column, input_format)
    entries = _named(ids or (), bank_name, server)
    for entry in entries:
        if entry.state is State.RETIRED:
            raise FailedPreconditionError(f"entry {entry.id!r} is retired; make it a draft to try it")
        if entry.caution:
            say(f"Caution for {entry.id!r}: {entry.caution}.")
    if not ids and not call(server, lambda banks: _has_unpublished(banks, bank_name)):
        raise FailedPreconditionError("the bank has no draft or shadow entry; name the entries to try")
    chosen = ClassifyOptions(
        bank_name,
        entry_ids=tuple(entry.id for entry in entries),
        threshold=threshold,
        min_revision=max((entry.revision for entry in entries), default=0),
        preview=True,
    )
    output = _Flagged(format)

    async def run() -> None:
        async with wiring.open_gateway(server, device) as gateway:
            await rows.run(source, verdicts.classifying(gateway, chosen), output)

    try:
        asyncio.run(run())
    finally:
        if counts := output.counts:
            say(
                f"Of {counts.total():,} posts, {counts[Verdict.SPREADS]:,} would be flagged as spreading it, "
                f"{counts[Verdict.REFUTES]:,} refute it and {counts[Verdict.DISCUSSES]:,} discuss it."
            )


def _named(ids: Sequence[str], bank: str, server: str | None) -> list[Entry]:
    async def get(banks: calls.BankService) -> list[Entry]:
        return [await banks.get_entry(calls.GetEntryRequest(entry_id, bank)) for entry_id in ids]

    return call(server, get)


async def _has_unpublished(banks: calls.BankService, bank: str) -> bool:
    requests = (calls.ListEntriesRequest(bank, 1, state=state) for state in (State.DRAFT, State.SHADOW))
    return any([(await banks.list_entries(request)).entries for request in requests])
