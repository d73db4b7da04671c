"""What every evaluation shares: its options, its run and its output."""

import asyncio
import shutil
import sys
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from claimsieve import calls
from claimsieve.files import replacing
from claimsieve_cli import options
from claimsieve_cli.notices import mention_bank
from claimsieve_cli.terminal import printable, reporting, say
from claimsieve_runtime import wiring

if TYPE_CHECKING:
    from claimsieve_lab.evaluation.asking import Asker
    from claimsieve_lab.evaluation.result import Evaluation

FILES = "Reading files"
INPUT = Option("--input", "-i", metavar="FILE", help="Pairs with post, claim and stance.")
Bodies = Annotated[
    Path | None, Option(metavar="FILE", help="FNC-1's articles, if --input is its stances file.")
]
Sample = Annotated[int | None, Option(min=1, metavar="N", help="Score a random sample of this size.")]
Seed = Annotated[int, Option(min=0, help="For the sample, the intervals and the disguises.")]
VariantColumn = Annotated[
    str | None,
    Option(help="The bank's column with another wording; title by default.", rich_help_panel=FILES),
]
NoVariants = Annotated[bool, Option("--no-variants", help="Leave that column out.", rich_help_panel=FILES)]
Json = Annotated[
    Path | None,
    Option(
        "--json",
        metavar="FILE",
        dir_okay=False,
        writable=True,
        callback=options.writable,
        help="Save the JSON.",
    ),
]


def run(
    context: Context,
    opening: AbstractAsyncContextManager[calls.GatewayService],
    evaluate: Callable[["Asker"], Awaitable["Evaluation"]],
) -> "Evaluation":
    from claimsieve_lab.evaluation.asking import Asker

    flags = context.params
    given = {
        name: str(value) if isinstance(value, Path) else value
        for name, value in sorted(flags.items())
        if value is not None
        and value is not False
        and value not in ("", (), [])
        and name not in ("json", "report")
    }

    async def measure() -> "Evaluation":
        async with opening as gateway:
            with reporting() as on_progress:
                found = await evaluate(Asker(gateway, on_progress))
            found.settings = (
                given | found.settings | await _runtime(gateway, flags["server"], flags["device"])
            )
            return found

    return asyncio.run(measure())


async def _runtime(gateway: calls.GatewayService, server: str | None, device: str | None) -> dict[str, str]:
    """Quantised weights score a little differently, so a figure needs its device and number format."""
    if server:
        info = await gateway.get_info(calls.GetInfoRequest())
        targets = sorted({f"{model.device} {model.precision}" for model in info.models if model.device})
        return {"runtime": ", ".join(targets), "claimsieve": info.version}
    from importlib.metadata import version

    from claimsieve.models.device import choose_target
    from claimsieve.settings import Settings

    target = choose_target(wiring.settings(Settings, device=device))
    return {"runtime": f"{target.device} {target.precision}", "claimsieve": version("claimsieve")}


def deliver(found: "Evaluation", json: Path | None, page: Path | None) -> None:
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
        with replacing(json) as file:
            file.write(found.to_json().encode())
    if page:
        from claimsieve_lab.evaluation.report import report

        with replacing(page) as file:
            file.write(report(found).encode(errors="replace"))
