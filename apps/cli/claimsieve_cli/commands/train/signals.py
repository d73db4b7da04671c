"""A team's own classifiers, which come back from Classify as signals."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option, Typer

from claimsieve.errors import InvalidArgumentError
from claimsieve_cli import options
from claimsieve_cli.commands.models import Folder, Name, Overwrite, recipe_destination
from claimsieve_cli.commands.train.flags import Epochs, Seed, SettingsFile
from claimsieve_cli.extras import require_training
from claimsieve_cli.output import Layout, Output
from claimsieve_cli.terminal import say
from claimsieve_runtime import wiring

if TYPE_CHECKING:
    from claimsieve_lab.signals.task import Task

app = Typer()

Methods = Annotated[
    list[str] | None,
    Option(
        "--method",
        help="nli, nearest, tfidf, encoder, pairs, or one such as words-svm. May be repeated; "
        "by default all, less those that fall behind. With vote or mean, that is kept.",
    ),
]
Folds = Annotated[int, Option(min=0, help="For cross-validation. 0 trains one --method without it.")]
SignalBase = Annotated[
    str | None,
    Option("--base", help="Where encoder and pairs start: a recipe, a hub name or a folder. By default nli."),
]
GroupColumn = Annotated[
    str | None,
    Option(help="The column with the accounts, which no fold splits.", rich_help_panel="Reading files"),
]

_FIGURES = ("mcc", "narrative_mcc", "accuracy")
_RESULTS = Layout(
    ["method", *_FIGURES, "posts", "kept"],
    lambda line: line,
    {"method": None, "MCC": 8, "by narrative": 12, "accuracy": 8, "posts": 8},
    lambda line, _: [
        line["method"] + " (kept)" * line["kept"],
        *("" if line[name] is None else f"{line[name]:.3f}" for name in _FIGURES),
        f"{line['posts']:,}",
    ],
)


@app.command()
def classifier(
    context: Context,
    input: Annotated[Path, Option("--input", "-i", metavar="FILE", help="Posts with `text` and `label`.")],
    name: Name = None,
    output: Folder = None,
    overwrite: Overwrite = False,
    methods: Methods = None,
    folds: Folds = 5,
    settings: SettingsFile = None,
    base: SignalBase = None,
    epochs: Epochs = None,
    seed: Seed = None,
    format: options.Format = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    group_column: GroupColumn = None,
    device: options.DeviceName = None,
) -> None:
    """Fit a classifier with your own labels. Use it with `classify --signal NAME`."""
    from claimsieve_lab.labelled import read_labelled_posts
    from claimsieve_lab.signals.task import classifier_task

    labelled = read_labelled_posts(
        input, text_column=text_column, label_column=label_column, group_column=group_column
    )
    _train(
        classifier_task(labelled),
        recipe_destination(name, output, overwrite),
        settings,
        "",
        format,
        context.params,
    )


@app.command()
def narratives(
    context: Context,
    definitions: Annotated[Path, Option(metavar="FILE", help="Each narrative's `name` and `definition`.")],
    input: Annotated[
        Path | None, Option("--input", "-i", metavar="FILE", help="Labelled posts, if you have any.")
    ] = None,
    name: Name = None,
    output: Folder = None,
    overwrite: Overwrite = False,
    methods: Methods = None,
    folds: Folds = 5,
    model: Annotated[
        str, Option(metavar="NAME", help="The installed stance model that reads the definitions.")
    ] = "post",
    settings: SettingsFile = None,
    base: SignalBase = None,
    epochs: Epochs = None,
    seed: Seed = None,
    format: options.Format = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    group_column: GroupColumn = None,
    device: options.DeviceName = None,
) -> None:
    """Fit a classifier that says which narratives a post promotes or discusses."""
    from claimsieve_lab.signals.task import narrative_task, read_definitions

    columns = {"text_column": text_column, "label_column": label_column, "group_column": group_column}
    task = narrative_task(read_definitions(definitions), input, **columns)
    _train(task, recipe_destination(name, output, overwrite), settings, model, format, context.params)


def _train(
    task: "Task",
    folder: Path,
    settings: Path | None,
    model: str,
    format: options.OutputFormat | None,
    flags: dict[str, Any],
) -> None:
    from claimsieve_lab.signals.task import check_learnable

    check_learnable(task)
    require_training()
    from claimsieve.models import recipe
    from claimsieve.settings import Settings
    from claimsieve_lab.signals import selection
    from claimsieve_lab.signals.fitting import Fitter
    from claimsieve_lab.signals.networks import DEFAULTS
    from claimsieve_lab.training.settings import TrainSettings

    machine = wiring.settings(Settings, device=flags["device"])
    if model and model not in recipe.readable(machine.home, "classifier"):
        raise InvalidArgumentError("must name an installed stance model", "--model")
    chosen = TrainSettings.from_file(
        settings, "nli", DEFAULTS, **{key: flags[key] for key in ("base", "epochs", "seed")}
    )
    fitter, asked = (
        Fitter(task, folder, chosen, machine, model),
        [name.lower() for name in flags["methods"] or ()],
    )
    results = selection.compare(fitter, selection.expand(asked, task), flags["folds"], race=not asked)
    kept = selection.choose(results, asked)
    lines = [
        {key: getattr(result, key) for key in ("method", *_FIGURES, "posts")} | {"kept": result is kept}
        for result in results
    ]
    Output(format, _RESULTS).write(lines)
    fitter.write(kept.members, selection.card(folder.name, task, results, kept), kept.method)
    use = (
        f"Use it with --signal {flags['name']}"
        if flags["name"]
        else "Copy it into a server's recipes to use it."
    )
    say(f"Wrote the recipe to {folder}. {use}")
