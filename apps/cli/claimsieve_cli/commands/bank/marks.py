"""Corrections with no training: marking posts, and erasing them again."""

from typing import Annotated

from typer import Argument, Option, Typer

from claimsieve import calls
from claimsieve.digests import left_out_notices
from claimsieve.errors import FailedPreconditionError, InvalidArgumentError, NotFoundError
from claimsieve.files import Row, post_columns, read_rows, read_whole
from claimsieve.types import Example
from claimsieve_cli import options
from claimsieve_cli.commands.bank.calling import call
from claimsieve_cli.commands.bank.layouts import show_entry
from claimsieve_cli.terminal import say
from claimsieve_runtime import wiring

app = Typer()


@app.command()
def mark(
    id: options.EntryId,
    wrong: Annotated[
        list[str] | None, Option("--wrong", metavar="TEXT", help="A post that was wrongly matched to it.")
    ] = None,
    right: Annotated[
        list[str] | None, Option("--right", metavar="TEXT", help="A post that spreads it.")
    ] = None,
    post_id: Annotated[
        str,
        Option(help="The id to purge the post by. By default one is made from the text.", show_default=False),
    ] = "",
    wrong_file: Annotated[str | None, Option(metavar="FILE", help="A file of wrongly matched posts.")] = None,
    right_file: Annotated[str | None, Option(metavar="FILE", help="A file of posts that spread it.")] = None,
    unmark: Annotated[list[str] | None, Option(metavar="POST_ID", help="Take a post's mark away.")] = None,
    bank_name: options.BankName = "",
    format: options.Format = None,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    server: options.Server = None,
) -> None:
    """Mark posts for an entry. Copies of a wrong one stop matching, and posts like a right one are found."""
    if post_id and len([*(wrong or ()), *(right or ())]) != 1:
        raise InvalidArgumentError("names one post; give one --wrong or --right with it", "--post-id")
    examples, counter_examples = (
        (*(Example(post_id, text) for text in texts or ()), *read_marked(file, text_column, id_column))
        for texts, file in ((right, right_file), (wrong, wrong_file))
    )
    if not (examples or counter_examples or unmark):
        raise InvalidArgumentError("nothing to mark: see `claimsieve bank mark --help`")
    request = calls.MarkPostsRequest(id, examples, counter_examples, tuple(unmark or ()), bank_name)
    entry = call(server, lambda banks: banks.mark_posts(request))
    show_entry(entry, format)
    for notice in left_out_notices(examples + counter_examples, entry):
        say(notice)


def read_marked(
    file: str | None, text_column: str | None = None, id_column: str | None = None
) -> tuple[Example, ...]:
    if file is None:
        return ()

    def example(row: Row) -> Example:
        if row.text("context").strip():
            raise InvalidArgumentError(
                "is a reply, which would be taken to say the same under any post; leave it out"
            )
        return Example(row.text("id"), row.text("text"))

    return tuple(read_whole(file, read_rows(file, post_columns(text_column, id_column)), example))


@app.command()
def purge(
    post_ids: Annotated[list[str], Argument(metavar="POST_ID...", help="The marked posts' ids.")],
    bank_name: Annotated[str, Option(metavar="NAME", help="Only this bank. By default, every bank.")] = "",
    server: options.Server = None,
) -> None:
    """Erase marked posts from banks, their history and the console's collections. This cannot be undone."""
    from claimsieve.settings import Settings
    from claimsieve_workbench import purging
    from claimsieve_workbench.shelf import Shelf

    collections = wiring.settings(Settings).home / "collections"

    async def erase(banks: calls.BankService) -> purging.PurgeReport:
        stored = () if bank_name else (await banks.list_banks(calls.ListBanksRequest())).banks
        names = [bank_name] if bank_name else [bank.name for bank in stored]
        return await purging.purge(
            banks, names, post_ids, Shelf(collections) if collections.exists() else None
        )

    report = call(server, erase)
    for line in report.erased:
        say(line)
    if report.post_ids:
        others = ["other banks"] if bank_name else ["banks that your token does not cover"] if server else []
        say(report.describe_limits(*others, f"consoles that keep their collections outside {collections}"))
    if report.failures:
        raise FailedPreconditionError("\n".join(("the purge is not complete.", *report.failures)))
    if missing := [post_id for post_id in post_ids if post_id not in report.post_ids]:
        raise NotFoundError(f"no marked post has the id {', '.join(map(repr, missing))}")
