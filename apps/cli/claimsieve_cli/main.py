"""The entry point: registers the commands, and turns errors into messages and exit statuses."""

import io
import logging
import sys

import typer

from claimsieve.errors import ClaimsieveError
from claimsieve_cli.commands import (
    bank,
    classify,
    console,
    contrast,
    evaluate,
    load,
    models,
    retrieve,
    search,
    serve,
    stance,
    token,
    train,
)
from claimsieve_cli.terminal import printable
from claimsieve_runtime.tuning import tune_own_process

FAILED = 2

app = typer.Typer(
    help="Finds known misinformation in posts, and tells spreaders from debunkers.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(classify.classify)
app.command()(retrieve.retrieve)
app.command()(stance.stance)
app.command()(search.search)
app.command()(console.console)
app.command()(contrast.contrast)
app.command()(serve.serve)
app.command()(token.token)
app.command()(load.load)
app.add_typer(bank.app, name="bank")
app.add_typer(models.app, name="models")
app.add_typer(evaluate.app, name="evaluate")
app.add_typer(train.app, name="train")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("claimsieve"))
        raise typer.Exit


@app.callback()
def _root(
    _: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version."
    ),
) -> None:
    pass


def main() -> None:
    tune_own_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
    logging.basicConfig(format="%(message)s")
    for package in ("claimsieve_cli", "claimsieve_lab", "claimsieve_retriever"):
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        app()
    except (ClaimsieveError, OSError) as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(FAILED)
