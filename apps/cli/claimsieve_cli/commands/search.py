import asyncio
from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import replace
from typing import Annotated

from typer import Context, Exit, Option

from claimsieve.bulk import check_row
from claimsieve.outages import waiting_through_restarts
from claimsieve.types import Post
from claimsieve_cli import backend, options, questions, rows
from claimsieve_cli.commands.bank.marks import read_marked
from claimsieve_cli.output import KEPT, Layout, Output, excerpt
from claimsieve_cli.terminal import reporting, say
from claimsieve_runtime import wiring

_MARKS = "Corrections"


def search(
    context: Context,
    input: options.Input = None,
    keywords: questions.Keywords = None,
    sentiment: questions.Feeling = None,
    about: questions.About = "",
    agrees_with: questions.AgreesWith = None,
    disagrees_with: questions.DisagreesWith = None,
    threshold: questions.Threshold = None,
    right_file: Annotated[
        str | None,
        Option(metavar="FILE", help="Posts that agree, to find more like them.", rich_help_panel=_MARKS),
    ] = None,
    wrong_file: Annotated[
        str | None,
        Option(metavar="FILE", help="Wrong hits, to leave out with their copies.", rich_help_panel=_MARKS),
    ] = None,
    limit: Annotated[int | None, Option(min=1, help="Stop at this many hits, nearest posts first.")] = None,
    thorough: questions.Thorough = False,
    format: options.Format = None,
    model: options.StanceModel = "",
    sentiment_model: questions.SentimentModel = "",
    input_format: options.InputFormat = None,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    time_column: options.TimeColumn = None,
    author_column: options.AuthorColumn = None,
    date_order: options.OrderOfDates = None,
    encoding: options.Encoding = None,
    keep: options.Keep = None,
    keep_all: options.KeepAll = False,
    server: options.Server = None,
    device: options.DeviceName = None,
) -> None:
    """Ask a new question of a file of posts. A hit meets every part of it, and the best come first."""
    from claimsieve.settings import Settings
    from claimsieve_workbench import search as engine
    from claimsieve_workbench.exports import HIT_FIELDS, hit_row
    from claimsieve_workbench.pile import Pile

    question = replace(
        questions.asked(context.params),
        examples=read_marked(right_file),
        counter_examples=read_marked(wrong_file),
    )
    source = rows.post_source(
        None, input, text_column, id_column, input_format, **rows.reading_options(context.params)
    )
    posts: list[Post] = []
    kept: list[Mapping[str, object]] = []
    findings: list[engine.Finding] = []

    def read() -> int:
        bad = 0
        for record in source.records:
            if problem := record.problem(check_row):
                bad += 1
                say(f"line {record.line}: {problem}")
            elif record.value:
                posts.append(record.value)
                kept.append(record.kept)
        return bad

    async def run() -> int:
        reading = asyncio.create_task(asyncio.to_thread(read))
        async with backend.open_for(question, server, device, model) as opened:
            gateway = waiting_through_restarts(opened, say)
            bad, pile = await reading, Pile(posts, wiring.settings(Settings).home / "embeddings/posts")
            with reporting() as progress:
                async with aclosing(engine.search(gateway, pile, question, progress)) as batches:
                    async for batch in batches:
                        findings.extend(found for found in batch if found.hit)
                        if limit and len(findings) >= limit:
                            break
        return bad

    bad = asyncio.run(run())
    layout = Layout(
        HIT_FIELDS,
        lambda line: line,
        {"id": 12, "score": 6, "post": None},
        lambda line, _: [line["id"], f"{line['score']:.2f}", excerpt(line["evidence"] or line["text"])],
    )
    hits = engine.best_first(findings)[:limit]
    kept_names = dict.fromkeys([*source.kept_names, *(name for found in hits for name in kept[found.row])])
    Output(format, layout, list(kept_names)).write(
        [hit_row(found) | {KEPT: kept[found.row]} for found in hits]
    )
    say(f"Hits: {len(hits):,} of {len(posts):,} posts.")
    if bad:
        say(f"{bad:,} rows could not be used.")
        raise Exit(rows.BAD_ROWS)
