import asyncio
from typing import Annotated

from typer import Argument, Option

from claimsieve import calls, limits
from claimsieve.files import to_plain
from claimsieve.types import Post, RetrievalMethod
from claimsieve_cli import backend, options, rows
from claimsieve_cli.notices import caveat_messages, mention_bank
from claimsieve_cli.output import Layout, Line, Output, excerpt
from claimsieve_runtime import wiring

_MATCH_FIELDS = ("id", "claim", "relevance")


def _layout(top_k: int) -> Layout:
    def csv_row(line: Line) -> Line:
        ranked = enumerate(line["matches"], 1)
        return {"id": line["id"], "message": line["message"]} | {
            f"match_{rank}_{name}": match[name] for rank, match in ranked for name in _MATCH_FIELDS
        }

    def table_row(line: Line, text: str) -> list[str]:
        matches = (f"{match['relevance']:.2f}  {excerpt(match['claim'])}" for match in line["matches"])
        return [line["id"], excerpt(text), "\n".join(matches)]

    fields = [f"match_{rank}_{name}" for rank in range(1, top_k + 1) for name in _MATCH_FIELDS]
    return Layout(
        ["id", *fields, "error", "message"],
        csv_row,
        {"id": 8, "post": None, "nearest claims": None},
        table_row,
    )


def _whole_text(post: Post) -> str:
    return (
        "\n\n".join([post.text, *(extra.text for extra in post.extra), post.context]).strip()
        or "\N{ZERO WIDTH SPACE}"
    )


def retrieve(
    texts: Annotated[
        list[str] | None, Argument(metavar="[TEXT]...", help="Posts to rank the bank for.")
    ] = None,
    input: options.Input = None,
    format: options.Format = None,
    top_k: Annotated[
        int, Option(min=1, max=limits.MATCHES, help="How many entries to show.")
    ] = limits.DEFAULT_MATCHES,
    method: options.Method = RetrievalMethod.HYBRID,
    bank: options.BankFile = None,
    bank_name: options.BankName = "",
    tags: options.Tags = None,
    entry_ids: options.EntryIds = None,
    input_format: options.InputFormat = None,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    encoding: options.Encoding = None,
    claim_column: options.ClaimColumn = None,
    bank_id_column: options.BankIdColumn = None,
    rating_column: options.RatingColumn = None,
    bank_encoding: options.BankEncoding = None,
    server: options.Server = None,
    device: options.DeviceName = None,
) -> None:
    """Rank the bank's entries for each post, with no cut-off and no stance."""
    source = rows.post_source(texts, input, text_column, id_column, input_format, encoding=encoding)
    entries = backend.bank_file(bank, claim_column, bank_id_column, rating_column, bank_encoding)
    scope = (bank_name, tuple(tags or ()), tuple(entry_ids or ()))

    def check(post: Post) -> None:
        limits.at_most(_whole_text(post), limits.POST_CHARS, "text")

    async def run() -> None:
        async with wiring.open_gateway(server, device, entries, stance=False) as gateway:

            async def answer(posts: list[Post]) -> list[Line]:
                response = await gateway.rank(
                    calls.RankRequest(tuple(map(_whole_text, posts)), *scope, top_k, method)
                )
                mention_bank(response.bank)
                bank = to_plain(response.bank)
                messages = caveat_messages(response.caveats, len(posts))
                return [
                    {"matches": to_plain(ranking.matches), "bank": bank, "message": message}
                    for ranking, message in zip(response.rankings, messages, strict=True)
                ]

            await rows.run(
                source, rows.Job(check, limits.post_size, _whole_text, answer), Output(format, _layout(top_k))
            )

    asyncio.run(run())
