import asyncio
import shutil
import sys
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Context, Option, Typer

from claimsieve import calls
from claimsieve.errors import InvalidArgumentError
from claimsieve.types import ClassifyOptions, OperatingPoint, RetrievalMethod
from claimsieve_cli import backend, options
from claimsieve_cli.notices import mention_bank
from claimsieve_cli.terminal import printable, progress_bar, say

if TYPE_CHECKING:
    from claimsieve_lab.evaluation.asking import Asker, Progress
    from claimsieve_lab.evaluation.cases import Case
    from claimsieve_lab.evaluation.result import Evaluation

app = Typer(help="Measure stance, retrieval or the whole pipeline on labelled posts.", no_args_is_help=True)

_LOG_SECONDS = 30


def _writable(path: Path | None) -> Path | None:
    """Checked at the start, since a run may take hours."""
    if path and not path.parent.is_dir():
        raise BadParameter(f"there is no folder {path.parent}")
    return path


_FILES = "Reading files"
_INPUT = Option("--input", "-i", metavar="FILE", help="Pairs with post, claim and stance.")
Bodies = Annotated[
    Path | None, Option(metavar="FILE", help="FNC-1's articles, if --input is its stances file.")
]
Sample = Annotated[int | None, Option(min=1, metavar="N", help="Score a random sample of this size.")]
Seed = Annotated[int, Option(min=0, help="For the sample, the intervals and the disguises.")]
LabelColumn = Annotated[str | None, Option(help="The column with the labels.", rich_help_panel=_FILES)]
VariantColumn = Annotated[
    str | None,
    Option(help="The bank's column with another wording; title by default.", rich_help_panel=_FILES),
]
NoVariants = Annotated[bool, Option("--no-variants", help="Leave that column out.", rich_help_panel=_FILES)]
Json = Annotated[
    Path | None,
    Option(
        "--json", metavar="FILE", dir_okay=False, writable=True, callback=_writable, help="Save the JSON."
    ),
]
Report = Annotated[
    Path | None,
    Option(
        metavar="FILE.html", dir_okay=False, writable=True, callback=_writable, help="Save a full report."
    ),
]


@app.command()
def stance(
    context: Context,
    input: Annotated[Path, _INPUT],
    bodies: Bodies = None,
    model: options.StanceModel = "",
    sample: Sample = None,
    seed: Seed = 0,
    json: Json = None,
    report: Report = None,
    text_column: options.TextColumn = None,
    claim_column: options.ClaimColumn = None,
    label_column: LabelColumn = None,
    group_column: Annotated[
        str | None, Option(help="The column to break the figures down by.", rich_help_panel=_FILES)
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
    found = _run(
        context,
        backend.open_gateway(server, device, model=model, retriever=False),
        lambda asker: evaluate_stance(asker, labelled, model=model if server else "", seed=seed),
    )
    _deliver(found, json, report)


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
    sample: Sample = None,
    seed: Seed = 0,
    json: Json = None,
    report: Report = None,
    variant_column: VariantColumn = None,
    no_variants: NoVariants = False,
    text_column: options.TextColumn = None,
    claim_column: options.ClaimColumn = None,
    label_column: LabelColumn = None,
    server: options.Server = None,
    device: options.DeviceName = None,
) -> None:
    """Score the ranking alone: Hits@k, MRR and MAP@k."""
    from claimsieve_lab.evaluation import cases
    from claimsieve_lab.evaluation.retrieval import evaluate_retrieval
    from claimsieve_lab.labelled import read_labelled

    if qrels is None:
        columns = {"text_column": text_column, "claim_column": claim_column, "label_column": label_column}
        posts = cases.from_pairs(read_labelled(input, bodies=bodies, **columns).pairs)
    elif bank or bank_name or server:
        posts = cases.from_qrels(cases.read_all_posts(input, text_column), qrels)
    else:
        raise InvalidArgumentError("names claims by id, so it needs --bank or --bank-name", "--qrels")
    entries, posts = _bank(posts, bank, bool(bank_name or server), variant_column, no_variants)
    posts = cases.sample(posts, sample, seed)
    found = _run(
        context,
        backend.open_gateway(server, device, entries, stance=False),
        lambda asker: evaluate_retrieval(asker, posts, bank=bank_name, method=method, seed=seed),
    )
    _deliver(found, json, report)


@app.command()
def pipeline(
    context: Context,
    input: Annotated[Path | None, _INPUT] = None,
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
    report: Report = None,
    variant_column: VariantColumn = None,
    no_variants: NoVariants = False,
    text_column: options.TextColumn = None,
    claim_column: options.ClaimColumn = None,
    label_column: LabelColumn = None,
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
        cases.from_pairs(pairs), bank, bool(bank_name or server), variant_column, no_variants
    )
    posts, ordinary = cases.sample(posts, sample, seed), cases.sample(ordinary, sample, seed)
    chosen = ClassifyOptions(
        bank_name,
        retrieval_method=method,
        stance_model=model if server else "",
        operating_point=operating_point,
        threshold=threshold,
    )
    found = _run(
        context,
        backend.open_gateway(server, device, entries, model),
        lambda asker: evaluate_pipeline(
            asker, posts, ordinary, chosen, precision=precision, disguise=disguise, seed=seed
        ),
    )
    _deliver(found, json, report)


def _bank(
    posts: list["Case"], path: Path | None, stored: bool, variant_column: str | None, no_variants: bool
) -> tuple[backend.BankFile | None, list["Case"]]:
    """The bank file if there is one, else a stored bank if one was asked for, else the labelled claims."""
    from claimsieve_lab.evaluation import banks

    if variant_column and (no_variants or path is None):
        raise InvalidArgumentError("needs --bank, and cannot go with --no-variants", "--variant-column")
    if path:
        name, entries = (
            path.name,
            banks.read_bank(path, variant_column=variant_column, variants=not no_variants),
        )
    elif posts and not stored:
        name, entries = "labelled claims", banks.own_bank(posts)
    else:
        return None, posts
    return backend.BankFile(name, entries), banks.aligned(posts, entries)


def _run(
    context: Context,
    opening: AbstractAsyncContextManager[calls.GatewayService],
    evaluate: Callable[["Asker"], Awaitable["Evaluation"]],
) -> "Evaluation":
    from claimsieve_lab.evaluation.asking import Asker

    flags = context.params
    given = {
        name: str(value) if isinstance(value, Path) else value
        for name, value in sorted(flags.items())
        if value is not None and value is not False and value != "" and name not in ("json", "report")
    }

    async def run() -> "Evaluation":
        async with opening as gateway:
            with _progress() as on_progress:
                found = await evaluate(Asker(gateway, on_progress))
            found.settings = (
                given | found.settings | await _runtime(gateway, flags["server"], flags["device"])
            )
            return found

    return asyncio.run(run())


async def _runtime(gateway: calls.GatewayService, server: str | None, device: str | None) -> dict[str, str]:
    """Quantised weights score a little differently, so a figure needs its device and number format."""
    if server:
        info = await gateway.get_info(calls.GetInfoRequest())
        targets = sorted({f"{model.device} {model.precision}" for model in info.models if model.device})
        return {"runtime": ", ".join(targets), "claimsieve": info.version}
    from importlib.metadata import version

    from claimsieve.models.device import choose_target
    from claimsieve.settings import Settings

    target = choose_target(backend.settings(Settings, device=device))
    return {"runtime": f"{target.device} {target.precision}", "claimsieve": version("claimsieve")}


@contextmanager
def _progress() -> Iterator["Progress"]:
    """A bar on a terminal. A log gets a line now and then, so that a long run shows that it is alive."""
    logged = time.monotonic()
    with progress_bar(True) as show:

        def moved(what: str, done: int, total: int) -> None:
            nonlocal logged
            show(done, done, total)
            if not sys.stderr.isatty() and time.monotonic() - logged > _LOG_SECONDS:
                say(f"{done:,} of {total:,} {what}")
                logged = time.monotonic()

        yield moved


def _deliver(found: "Evaluation", json: Path | None, page: Path | None) -> None:
    if found.bank:
        mention_bank(found.bank)
    if sys.stdout.isatty():
        from claimsieve_lab.evaluation.summary import summary

        sys.stdout.write(printable(summary(found, shutil.get_terminal_size().columns)))
    else:
        sys.stdout.write(found.to_json())
        for note in found.notes:
            say(note)
    if json:
        json.write_text(found.to_json(), encoding="utf-8")
    if page:
        from claimsieve_lab.evaluation.report import report

        page.write_text(report(found), encoding="utf-8", errors="replace")
