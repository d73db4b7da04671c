import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from claimsieve.errors import InvalidArgumentError
from claimsieve_cli import options, rows
from claimsieve_cli.terminal import say
from claimsieve_lab.load.plan import DEFAULT_BATCH_SIZE, DEFAULT_CONCURRENCY, Call, Plan

if TYPE_CHECKING:
    from claimsieve_lab.load.report import Report

FELL_SHORT = 1
INTERRUPTED = 130

_DEFAULT = Plan(input="")
_LOAD = "How much load"
_CALLS = "How it is sent"
_RESULTS = "Results"


def load(
    input: options.Input = None,
    server: Annotated[str, Option(metavar="HOST:PORT", help="The gateway to test.")] = _DEFAULT.server,
    concurrency: Annotated[
        int | None,
        Option(
            help=f"Closed loop: keep this many calls in flight. The default, with {DEFAULT_CONCURRENCY}.",
            rich_help_panel=_LOAD,
        ),
    ] = None,
    rate: Annotated[
        str | None,
        Option(metavar="R[,R...]", help="Open loop: posts a second, a step for each.", rich_help_panel=_LOAD),
    ] = None,
    find_rate: Annotated[
        bool, Option("--find-rate", help="Find the highest rate that meets the goal.", rich_help_panel=_LOAD)
    ] = False,
    latency_goal: Annotated[
        float | None, Option(metavar="MS", help="The latency to stay within.", rich_help_panel=_LOAD)
    ] = None,
    percentile: Annotated[
        float, Option(help="The percentile that the goal is for.", rich_help_panel=_LOAD)
    ] = _DEFAULT.percentile,
    duration: Annotated[
        float, Option(metavar="SECONDS", help="The length of each step.", rich_help_panel=_LOAD)
    ] = _DEFAULT.duration,
    warm_up: Annotated[
        float, Option(metavar="SECONDS", help="Load sent first, and not counted.", rich_help_panel=_LOAD)
    ] = _DEFAULT.warm_up,
    edits_per_second: Annotated[
        float, Option(help="Add and remove a harmless bank entry meanwhile.", rich_help_panel=_LOAD)
    ] = _DEFAULT.edits_per_second,
    call: Annotated[
        Call, Option(case_sensitive=False, help="The kind of call.", rich_help_panel=_CALLS)
    ] = _DEFAULT.call,
    batch_size: Annotated[
        int | None, Option(help=f"Posts in a batch; {DEFAULT_BATCH_SIZE} by default.", rich_help_panel=_CALLS)
    ] = None,
    connections: Annotated[
        int | None, Option(help="Connections in all; by default one a process.", rich_help_panel=_CALLS)
    ] = None,
    processes: Annotated[
        int, Option(help="Processes that send posts.", rich_help_panel=_CALLS)
    ] = _DEFAULT.processes,
    no_repeat: Annotated[
        bool, Option("--no-repeat", help="Send no post twice; end when they run out.", rich_help_panel=_CALLS)
    ] = False,
    timeout: Annotated[
        float, Option(metavar="SECONDS", help="Each call's deadline.", rich_help_panel=_CALLS)
    ] = _DEFAULT.timeout,
    max_in_flight: Annotated[
        int, Option(help="With this many calls in flight, an open loop drops posts.", rich_help_panel=_CALLS)
    ] = _DEFAULT.max_in_flight,
    bank_name: options.BankName = "",
    backfill: options.Backfill = False,
    model: Annotated[
        str, Option(metavar="NAME", help="The stance model, if not the server's default.", show_default=False)
    ] = "",
    json: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the report here.", rich_help_panel=_RESULTS)
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw it as a .png or .svg.", rich_help_panel=_RESULTS)
    ] = None,
    input_format: options.InputFormat = None,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
) -> None:
    """Measure a running gateway's throughput and latency, with posts from a file."""
    from claimsieve_lab.load.plot import SUFFIXES, draw

    plan = Plan(
        input=rows.input_name(input),
        server=server,
        call=call,
        batch_size=batch_size,
        concurrency=concurrency,
        rates=_rates(rate),
        find_rate=find_rate,
        latency_goal_ms=latency_goal,
        percentile=percentile,
        duration=duration,
        warm_up=warm_up,
        connections=connections,
        processes=processes,
        repeat=not no_repeat,
        edits_per_second=edits_per_second,
        bank_name=bank_name,
        model=model,
        backfill=backfill,
        timeout=timeout,
        max_in_flight=max_in_flight,
        input_format=input_format,
        text_column=text_column,
        id_column=id_column,
    )
    if plot and plot.suffix.lower() not in SUFFIXES:
        raise InvalidArgumentError(f"must end in {' or '.join(SUFFIXES)}", "--plot")
    _check_writable(json, plan, "--json")
    _check_writable(plot, plan, "--plot")
    report = _run(plan)
    if json:
        json.write_text(report.to_json(), encoding="utf-8")
    _show(report)
    if plot and report.steps:
        draw(report, plot)
    raise Exit(_status(report))


def _rates(text: str | None) -> tuple[float, ...]:
    if text is None:
        return ()
    parts = [part.strip() for part in text.split(",")]
    try:
        return tuple(map(float, parts))
    except ValueError:
        raise InvalidArgumentError(f"is {text!r}; write 100, or 100,200,400 for steps", "--rate") from None


def _check_writable(path: Path | None, plan: Plan, flag: str) -> None:
    """Before the run, whose results would otherwise be lost."""
    if path is None:
        return
    if (
        path.is_dir()
        or not path.parent.is_dir()
        or not os.access(path if path.exists() else path.parent, os.W_OK)
    ):
        raise InvalidArgumentError(f"cannot write {path}", flag)
    if path.resolve() == Path(plan.input).resolve():
        raise InvalidArgumentError("would overwrite the input", flag)


def _run(plan: Plan) -> "Report":
    from claimsieve_lab.load.runner import Interrupted, run

    # A stopped job or a closed terminal must clean up as Ctrl-C does, unless nohup has said to carry on.
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    try:
        return run(plan)
    except Interrupted as interrupted:
        say("Interrupted. The report has only the steps that were complete.")
        return interrupted.report


def _show(report: "Report") -> None:
    if not sys.stdout.isatty():
        print(report.to_json(), end="", flush=True)
    elif report.steps:
        from rich.console import Console

        from claimsieve_lab.load.tables import tables

        Console().print("", *tables(report))
    for warning in report.warnings:
        say(warning)


def _status(report: "Report") -> int:
    if report.interrupted:
        return INTERRUPTED
    if any(step.edits and step.edits.left_behind for step in report.steps):
        return FELL_SHORT
    if report.plan.find_rate:
        return 0 if report.highest_rate else FELL_SHORT
    return 0 if any(step.goal.met if step.goal else step.answered for step in report.steps) else FELL_SHORT
