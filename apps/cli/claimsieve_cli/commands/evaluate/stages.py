"""Stance, retrieval and the pipeline."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option, Typer

from claimsieve import calls
from claimsieve.errors import InvalidArgumentError
from claimsieve.types import ClassifyOptions, OperatingPoint, RetrievalMethod
from claimsieve_cli import options
from claimsieve_cli.commands.evaluate.running import (
    FILES,
    INPUT,
    Bodies,
    Json,
    NoVariants,
    Sample,
    Seed,
    VariantColumn,
    deliver,
    run,
)
from claimsieve_cli.extras import require_training
from claimsieve_runtime import wiring
from claimsieve_runtime.bank_files import BankFile

if TYPE_CHECKING:
    from claimsieve_lab.evaluation.cases import Case
    from claimsieve_lab.labelled import LabelledPair

app = Typer()


class _Baseline(StrEnum):
    BERTSCORE_SBERT = "bertscore-sbert"


@app.command()
def stance(
    context: Context,
    input: Annotated[Path, INPUT],
    bodies: Bodies = None,
    model: options.StanceModel = "",
    baseline: Annotated[
        _Baseline | None, Option(help="Score a published set-up instead. It needs --fit.")
    ] = None,
    fit: Annotated[
        Path | None, Option(metavar="FILE", help="Other labelled pairs, to fit the baseline on.")
    ] = None,
    embedder: options.Embedder = "",
    sample: Sample = None,
    seed: Seed = 0,
    json: Json = None,
    report: options.Report = None,
    text_column: options.TextColumn = None,
    claim_column: options.ClaimColumn = None,
    label_column: options.LabelColumn = None,
    group_column: Annotated[
        str | None, Option(help="The column to break the figures down by.", rich_help_panel=FILES)
    ] = None,
    server: options.Server = None,
    device: options.DeviceName = None,
) -> None:
    """Score the stance model alone: F1, confusion and calibration."""
    from claimsieve_lab.evaluation import cases
    from claimsieve_lab.evaluation.stance import evaluate_stance
    from claimsieve_lab.labelled import read_labelled

    columns = {"text_column": text_column, "claim_column": claim_column, "label_column": label_column}
    whole = read_labelled(input, bodies=bodies, group_column=group_column, **columns)
    labelled = replace(whole, pairs=cases.sample(whole.pairs, sample, seed))
    if bool(baseline) != bool(fit) or (baseline and (server or model)) or (embedder and not baseline):
        raise InvalidArgumentError(
            "--baseline goes with --fit and --embedder, and not with --model or --server"
        )
    found = run(
        context,
        _baseline(read_labelled(fit, bodies=None, **columns).pairs, embedder, device)
        if fit
        else wiring.open_gateway(server, device, model=model, retriever=False),
        lambda asker: evaluate_stance(asker, labelled, model=model if server else "", seed=seed),
    )
    deliver(found, json, report)


@app.command()
def retrieval(
    context: Context,
    input: Annotated[
        Path, Option("--input", "-i", metavar="FILE", help="Labelled pairs; with --qrels, posts with ids.")
    ],
    qrels: Annotated[
        Path | None, Option(metavar="FILE", help="Each post's relevant claims, in TREC's layout.")
    ] = None,
    bodies: Bodies = None,
    bank: options.BankFile = None,
    bank_name: options.BankName = "",
    method: options.Method = RetrievalMethod.HYBRID,
    embedder: options.Embedder = "",
    sample: Sample = None,
    seed: Seed = 0,
    json: Json = None,
    report: options.Report = None,
    variant_column: VariantColumn = None,
    rating_column: options.RatingColumn = None,
    no_variants: NoVariants = False,
    text_column: options.TextColumn = None,
    claim_column: options.ClaimColumn = None,
    label_column: options.LabelColumn = None,
    server: options.Server = None,
    device: options.DeviceName = None,
) -> None:
    """Score the ranking alone: Hits@k, MRR and MAP@k."""
    from claimsieve_lab.evaluation import cases
    from claimsieve_lab.evaluation.retrieval import evaluate_retrieval

    columns = {"text_column": text_column, "claim_column": claim_column, "label_column": label_column}
    entries, posts = retrieval_cases(
        input,
        qrels,
        bank,
        bodies,
        bool(bank_name or server),
        variant_column,
        no_variants,
        rating_column=rating_column,
        **columns,
    )
    posts = cases.sample(posts, sample, seed)
    found = run(
        context,
        wiring.open_gateway(server, device, entries, stance=False, embedder=embedder),
        lambda asker: evaluate_retrieval(asker, posts, bank=bank_name, method=method, seed=seed),
    )
    deliver(found, json, report)


@app.command()
def pipeline(
    context: Context,
    input: Annotated[Path | None, INPUT] = None,
    bodies: Bodies = None,
    everyday: Annotated[
        Path | None, Option(metavar="FILE", help="Ordinary posts, to count false alarms on.")
    ] = None,
    bank: options.BankFile = None,
    bank_name: options.BankName = "",
    method: options.Method = RetrievalMethod.HYBRID,
    model: options.StanceModel = "",
    operating_point: Annotated[
        OperatingPoint | None,
        Option(case_sensitive=False, help="How sure `spreads` must be; balanced by default."),
    ] = None,
    threshold: Annotated[float | None, Option(min=0, max=1, help="The same as a score.")] = None,
    precision: Annotated[
        float | None, Option(min=0, max=1, help="Find the lowest threshold that has this precision.")
    ] = None,
    disguise: Annotated[
        bool, Option("--disguise", help="Also try each caught spreader in six disguises.")
    ] = False,
    sample: Sample = None,
    seed: Seed = 0,
    json: Json = None,
    report: options.Report = None,
    variant_column: VariantColumn = None,
    rating_column: options.RatingColumn = None,
    no_variants: NoVariants = False,
    text_column: options.TextColumn = None,
    claim_column: options.ClaimColumn = None,
    label_column: options.LabelColumn = None,
    server: options.Server = None,
    device: options.DeviceName = None,
) -> None:
    """Score verdicts: spreaders caught, debunkers accused and false alarms."""
    from claimsieve_lab.evaluation import cases
    from claimsieve_lab.evaluation.pipeline import evaluate_pipeline
    from claimsieve_lab.labelled import read_labelled

    if input is None and (precision is not None or disguise):
        raise InvalidArgumentError("--precision and --disguise need labelled posts: give --input FILE")
    if input is None and everyday is None:
        raise InvalidArgumentError("nothing to score: give --input FILE, --everyday FILE or both")
    columns = {"text_column": text_column, "claim_column": claim_column, "label_column": label_column}
    pairs = read_labelled(input, bodies=bodies, **columns).pairs if input else []
    ordinary = cases.read_all_posts(everyday, None if input else text_column) if everyday else []
    entries, posts = _bank(
        cases.from_pairs(pairs), bank, bool(bank_name or server), variant_column, no_variants, rating_column
    )
    posts, ordinary = cases.sample(posts, sample, seed), cases.sample(ordinary, sample, seed)
    chosen = ClassifyOptions(
        bank_name,
        retrieval_method=method,
        stance_model=model if server else "",
        operating_point=operating_point,
        threshold=threshold,
    )
    found = run(
        context,
        wiring.open_gateway(server, device, entries, model),
        lambda asker: evaluate_pipeline(
            asker, posts, ordinary, chosen, precision=precision, disguise=disguise, seed=seed
        ),
    )
    deliver(found, json, report)


def retrieval_cases(
    input: Path,
    qrels: Path | None,
    bank: Path | None,
    bodies: Path | None = None,
    stored: bool = False,
    variant_column: str | None = None,
    no_variants: bool = False,
    rating_column: str | None = None,
    **columns: str | None,
) -> tuple[BankFile | None, list["Case"]]:
    from claimsieve_lab.evaluation import cases
    from claimsieve_lab.labelled import read_labelled

    if qrels is None:
        posts = cases.from_pairs(read_labelled(input, bodies=bodies, **columns).pairs)
    elif bank or stored:
        posts = cases.from_qrels(cases.read_all_posts(input, columns.get("text_column")), qrels)
    else:
        raise InvalidArgumentError("names claims by id, so it needs --bank or --bank-name", "--qrels")
    return _bank(posts, bank, stored, variant_column, no_variants, rating_column)


@asynccontextmanager
async def _baseline(
    fit: list["LabelledPair"], embedder: str, device: str | None
) -> AsyncIterator[calls.GatewayService]:
    require_training()
    from claimsieve.models.embedder import Embedder
    from claimsieve.models.prepare import load
    from claimsieve_gateway.gateway import Gateway
    from claimsieve_lab.evaluation.baseline import Baseline
    from claimsieve_retriever.settings import RetrieverSettings

    machine = wiring.settings(RetrieverSettings, device=device, embedder=embedder)
    yield Gateway(
        wiring.UNUSED, await Baseline.from_pairs(Embedder(load(machine.embedder_recipe(), machine)), fit)
    )


def _bank(
    posts: list["Case"],
    path: Path | None,
    stored: bool,
    variant_column: str | None,
    no_variants: bool,
    rating_column: str | None,
) -> tuple[BankFile | None, list["Case"]]:
    """The bank file if there is one, else a stored bank if one was asked for, else the labelled claims."""
    from claimsieve_lab.evaluation import banks

    if variant_column and (no_variants or path is None):
        raise InvalidArgumentError("needs --bank, and cannot go with --no-variants", "--variant-column")
    if path:
        name, entries = (
            path.name,
            banks.read_bank(
                path, variant_column=variant_column, variants=not no_variants, rating_column=rating_column
            ),
        )
    elif posts and not stored:
        name, entries = "labelled claims", banks.own_bank(posts)
    else:
        return None, posts
    return BankFile(name, entries), banks.aligned(posts, entries)
