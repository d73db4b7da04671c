import asyncio
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

from claimsieve import limits
from claimsieve.bulk import pace_for
from claimsieve.files import replacing
from claimsieve.types import ClassifyOptions, OperatingPoint, RetrievalMethod
from claimsieve_cli import backend, options, rows, verdicts
from claimsieve_cli.output import Output
from claimsieve_runtime import wiring


def classify(
    context: Context,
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
    min_revision: Annotated[
        int, Option(min=0, help="Answer from at least this revision of the bank.", show_default=False)
    ] = 0,
    signals: Annotated[
        list[str] | None,
        Option("--signal", metavar="NAME", help="Also run this classifier of your own. May be repeated."),
    ] = None,
    report: options.Report = None,
    input_format: options.InputFormat = None,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    time_column: options.TimeColumn = None,
    author_column: options.AuthorColumn = None,
    date_order: options.OrderOfDates = None,
    encoding: options.Encoding = None,
    keep: options.Keep = None,
    keep_all: options.KeepAll = False,
    claim_column: options.ClaimColumn = None,
    bank_id_column: options.BankIdColumn = None,
    rating_column: options.RatingColumn = None,
    bank_encoding: options.BankEncoding = None,
    server: options.Server = None,
    backfill: options.Backfill = False,
    device: options.DeviceName = None,
    workers: options.Workers = 1,
) -> None:
    """Say which misconceptions each post touches, and whether it spreads or refutes them."""
    source = rows.post_source(
        texts, input, text_column, id_column, input_format, **rows.reading_options(context.params)
    )
    entries = backend.bank_file(bank, claim_column, bank_id_column, rating_column, bank_encoding)
    named = tuple(signals or ())
    scope = (bank_name, tuple(tags or ()), tuple(entry_ids or ()))
    chosen = ClassifyOptions(
        *scope,
        max_matches,
        method,
        model if server else "",
        operating_point,
        threshold,
        min_revision,
        backfill=backfill,
        signals=named,
    )

    from claimsieve_workbench.summary import Summary

    summary = Summary()

    def save_report() -> None:
        if report:
            from claimsieve_workbench import rendering

            name = Path(input).name if input and input != "-" else "Posts"
            with replacing(report) as file:
                file.write(rendering.report(summary, name).encode(errors="replace"))

    async def run() -> None:
        async with wiring.open_for_batches(server, device, entries, model, workers) as gateway:
            await rows.run(
                source,
                verdicts.classifying(gateway, chosen, summary.add if report else lambda *_: None),
                Output(format, verdicts.layout(named), source.kept_names),
                pace_for(server, workers),
            )

    try:
        asyncio.run(run())
    except Exit:
        # Some rows were bad, and the rest were answered.
        save_report()
        raise
    save_report()
