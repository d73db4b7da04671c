import asyncio
from dataclasses import replace
from typing import Annotated

from typer import Argument, Option

from claimsieve import calls, limits
from claimsieve.errors import error_for
from claimsieve.files import to_plain
from claimsieve.types import ClassifyOptions, OperatingPoint, Post, RetrievalMethod
from claimsieve_cli import backend, options, rows
from claimsieve_cli.notices import mention_bank
from claimsieve_cli.output import Layout, Line, Output, excerpt


def _csv_row(line: Line) -> Line:
    match: Line = line["matches"][0] if line["matches"] else {"id": None, "evidence": {"text": None}}
    others = "|".join(other["id"] for other in line["matches"][1:])
    flat = {"match_id": match["id"], "evidence": match["evidence"]["text"], "other_match_ids": others}
    return {**match, **line, **flat, "bank": line["bank"]["name"]}


def _table_row(line: Line, text: str) -> list[str]:
    described = []
    for match in line["matches"]:
        stance, quoted = match["stance"], match["evidence"]["text"]
        parts = [f"{stance} ({match['probabilities'][stance]:.2f}): {excerpt(match['claim'])}"]
        parts.append(
            "Evidence: the whole post" if quoted == text.strip() else f"Evidence: “{excerpt(quoted)}”"
        )
        if match["correction"] and stance == "agree":
            parts.append(f"Correction: {excerpt(match['correction'])}")
        described.append("\n".join(parts))
    verdict = line["verdict"] if line["score"] is None else f"{line['verdict']}\nscore {line['score']:.2f}"
    return [line["id"], verdict, excerpt(text), line["reason"] or "\n\n".join(described)]


_LAYOUT = Layout(
    [
        *("id", "verdict", "score", "reason"),
        *("match_id", "claim", "stance", "relevance", "evidence", "correction"),
        *("other_match_ids", "bank", "error"),
    ],
    _csv_row,
    {"id": 8, "verdict": 12, "post": None, "matches": None},
    _table_row,
)


def _sendable(post: Post) -> Post:
    """A request with no text is a mistake, but a row with none is a picture or a link: not assessed."""
    return post if post.text.strip() else replace(post, text="\N{ZERO WIDTH SPACE}")


def _line(result: calls.ClassifyResult) -> Line:
    if result.response is None:
        assert result.error is not None
        raise error_for(result.error.code, result.error.message)
    mention_bank(result.response.bank)
    names = ("verdict", "score", "matches", "reason", "threshold", "bank")
    return {name: to_plain(getattr(result.response, name)) for name in names}


def classify(
    texts: Annotated[list[str] | None, Argument(metavar="[TEXT]...", help="Posts to classify.")] = None,
    input: options.Input = None,
    format: options.Format = None,
    bank: options.BankFile = None,
    bank_name: options.BankName = "",
    tags: options.Tags = None,
    entry_ids: options.EntryIds = None,
    max_matches: Annotated[
        int, Option(min=1, max=limits.MATCHES, help="The most matches to show.")
    ] = limits.DEFAULT_MATCHES,
    method: options.Method = RetrievalMethod.HYBRID,
    model: options.StanceModel = "",
    operating_point: Annotated[
        OperatingPoint | None,
        Option(case_sensitive=False, help="How sure `spreads` must be; balanced by default."),
    ] = None,
    threshold: Annotated[float | None, Option(help="The same as a score from 0 to 1.")] = None,
    input_format: options.InputFormat = None,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    claim_column: options.ClaimColumn = None,
    bank_id_column: options.BankIdColumn = None,
    server: options.Server = None,
    device: options.DeviceName = None,
) -> None:
    """Say which misconceptions each post touches, and whether it spreads or refutes them."""
    source = rows.post_source(texts, input, text_column, id_column, input_format)
    entries = backend.bank_file(bank, claim_column, bank_id_column)
    scope = (bank_name, tuple(tags or ()), tuple(entry_ids or ()))
    chosen = ClassifyOptions(*scope, max_matches, method, model if server else "", operating_point, threshold)

    async def run() -> None:
        async with backend.open_gateway(server, device, entries, model) as gateway:

            async def answer(posts: list[Post]) -> list[Line]:
                request = calls.BatchClassifyRequest(tuple(map(_sendable, posts)), chosen)
                return [_line(result) for result in (await gateway.batch_classify(request)).results]

            job = rows.Job(
                lambda post: limits.check_post(_sendable(post)),
                limits.post_size,
                lambda post: post.text,
                answer,
            )
            await rows.run(source, job, Output(format, _LAYOUT))

    asyncio.run(run())
