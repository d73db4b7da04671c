"""What changed, and taking it back."""

from contextlib import suppress
from typing import Annotated

from typer import Argument, Option, Typer

from claimsieve import calls
from claimsieve.errors import FailedPreconditionError
from claimsieve_cli import options
from claimsieve_cli.commands.bank.calling import call, diff_pages
from claimsieve_cli.commands.bank.layouts import CHANGES, REVISIONS, change_line, revision_line, show_changes
from claimsieve_cli.output import Output
from claimsieve_cli.terminal import say

app = Typer()

OneEntry = Annotated[str, Option("--entry", metavar="ID", help="Only this entry.", show_default=False)]


@app.command()
def history(
    id: Annotated[
        str, Argument(metavar="[ID]", help="Only the changes to this entry.", show_default=False)
    ] = "",
    limit: Annotated[int | None, Option(min=1, help="Only this many revisions.")] = None,
    bank_name: options.BankName = "",
    format: options.Format = None,
    server: options.Server = None,
) -> None:
    """Show who changed what and when, latest first."""

    async def show(banks: calls.BankService) -> None:
        output, token, left = Output(format, REVISIONS), None, limit or float("inf")
        while token != "" and left:
            request = calls.ListRevisionsRequest(bank_name, id, int(min(left, 100)), token or "")
            page = await banks.list_revisions(request)
            output.write([revision_line(revision) for revision in page.revisions])
            token, left = page.next_page_token, left - len(page.revisions)

    call(server, show)


@app.command()
def diff(
    start: Annotated[int | None, Argument(metavar="[FROM]", help="By default, the last but one.")] = None,
    end: Annotated[int | None, Argument(metavar="[TO]", help="By default, the latest.")] = None,
    entry: OneEntry = "",
    bank_name: options.BankName = "",
    format: options.Format = None,
    server: options.Server = None,
) -> None:
    """Show how the entries differ between two revisions."""

    async def show(banks: calls.BankService) -> None:
        output, count = Output(format, CHANGES), 0
        async for page in diff_pages(banks, bank_name, start, end, entry):
            output.write([change_line(change) for change in page.changes])
            count += len(page.changes)
        say(f"Entries that differ between revisions {page.from_revision} and {page.to_revision}: {count:,}.")

    call(server, show)


@app.command()
def rollback(
    revision: Annotated[int, Argument(help="The revision to go back to.")],
    entry: OneEntry = "",
    dry_run: options.DryRun = False,
    bank_name: options.BankName = "",
    format: options.Format = None,
    server: options.Server = None,
) -> None:
    """Put the bank back as a revision left it. That is a new revision, so it can be undone too."""
    _put_back(calls.RollBackRequest(revision, None, bank_name, entry, dry_run), format, server)


@app.command()
def undo(
    revision: Annotated[int | None, Argument(help="By default, the latest.")] = None,
    entry: OneEntry = "",
    dry_run: options.DryRun = False,
    bank_name: options.BankName = "",
    format: options.Format = None,
    server: options.Server = None,
) -> None:
    """Take back one revision, and keep those after it."""
    if revision is None:
        request = calls.ListRevisionsRequest(bank_name, entry, 1)
        latest = call(server, lambda banks: banks.list_revisions(request)).revisions
        if not latest:
            raise FailedPreconditionError("the bank has no revision to undo")
        revision = latest[0].revision
        say(f"Undoing revision {revision}: {latest[0].action} by {latest[0].actor or 'an unnamed caller'}.")
    _put_back(calls.RollBackRequest(None, revision, bank_name, entry, dry_run), format, server)


def _put_back(
    request: calls.RollBackRequest, format: options.OutputFormat | None, server: str | None
) -> None:
    done = call(server, lambda banks: banks.roll_back(request))
    show_changes(done.changes, done.change_count, format)
    outcome = "Nothing was stored." if request.validate_only else f"The bank is at revision {done.revision}."
    say(f"Entries changed: {done.change_count:,}. {outcome}")


@app.command()
def watch(
    after: Annotated[
        int | None, Option(metavar="REVISION", help="The last revision seen. By default, the latest.")
    ] = None,
    bank_name: options.BankName = "",
    format: options.Format = None,
    server: options.Server = None,
) -> None:
    """Show each revision as it is made, until interrupted."""

    async def follow(banks: calls.BankService) -> None:
        output = Output(format, REVISIONS)
        async for revision in banks.watch_bank(calls.WatchBankRequest(bank_name, after)):
            output.write([revision_line(revision)])

    with suppress(KeyboardInterrupt):
        call(server, follow)
