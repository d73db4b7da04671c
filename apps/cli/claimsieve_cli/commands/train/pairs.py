"""Models that read a pair of texts: stance and sentiment."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option, Typer

from claimsieve.errors import InvalidArgumentError
from claimsieve.files import pair_columns, read_rows, read_whole, to_pair
from claimsieve.types import Pair
from claimsieve_cli import options
from claimsieve_cli.commands.models import Folder, Name, Overwrite, recipe_destination
from claimsieve_cli.commands.train.flags import Base, Epochs, Seed, SettingsFile
from claimsieve_cli.extras import require_training
from claimsieve_cli.terminal import say
from claimsieve_runtime import wiring

app = Typer()


def read_unlabelled(path: Path) -> list[Pair]:
    return read_whole(path, read_rows(path, pair_columns()), to_pair)


@app.callback(invoke_without_command=True)
def train(
    context: Context,
    input: options.Input = None,
    name: Name = None,
    output: Folder = None,
    overwrite: Overwrite = False,
    validation: Annotated[
        Path | None,
        Option(help="Labelled pairs for calibration. By default 15% of the input's claims are kept for it."),
    ] = None,
    bodies: Annotated[Path | None, Option(help="The articles of files in FNC-1's layout.")] = None,
    teachers: Annotated[
        list[str] | None, Option("--teacher", help="A recipe to learn from as well. May be repeated.")
    ] = None,
    unlabelled: Annotated[Path | None, Option(help="Pairs for the teachers to label.")] = None,
    settings: SettingsFile = None,
    base: Base = None,
    epochs: Epochs = None,
    seed: Seed = None,
    text_column: options.TextColumn = None,
    claim_column: options.ClaimColumn = None,
    label_column: options.LabelColumn = None,
    device: options.DeviceName = None,
) -> None:
    """Fit a stance model on labelled pairs, or with a command another kind. Needs the `train` extra."""
    if context.invoked_subcommand:
        return
    if input is None:
        raise InvalidArgumentError("is needed: a file of labelled pairs", "--input")
    if unlabelled and not teachers:
        raise InvalidArgumentError("needs a --teacher", "--unlabelled")
    from claimsieve_lab.labelled import read_labelled
    from claimsieve_lab.training.settings import TrainSettings
    from claimsieve_stance.settings import StanceSettings

    folder, machine = (
        recipe_destination(name, output, overwrite),
        wiring.settings(StanceSettings, device=device),
    )
    chosen = TrainSettings.from_file(settings, machine.stance_model, base=base, epochs=epochs, seed=seed)
    columns = {"text_column": text_column, "claim_column": claim_column, "label_column": label_column}
    pairs, held_out = (
        read_labelled(path, bodies=bodies, **columns).pairs if path else [] for path in (input, validation)
    )
    extra = read_unlabelled(unlabelled) if unlabelled else []
    require_training()
    from claimsieve_lab.training.run import Run
    from claimsieve_lab.training.stance import train_stance

    train_stance(Run(folder, chosen, machine, pairs, held_out, extra, teachers or ()))
    say(f"Wrote the recipe to {folder}. Use it with --model {name or folder}")


@app.command()
def sentiment(
    input: Annotated[
        Path, Option("--input", "-i", help="Posts with a `sentiment`, and optionally its `target`.")
    ],
    name: Name = None,
    output: Folder = None,
    overwrite: Overwrite = False,
    validation: Annotated[
        Path | None, Option(help="Labelled posts for calibration. By default 15% of the input.")
    ] = None,
    settings: SettingsFile = None,
    base: Base = None,
    epochs: Epochs = None,
    seed: Seed = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    device: options.DeviceName = None,
) -> None:
    """Fit a model of sentiment, overall and towards a target."""
    from claimsieve.sentiment import AS_STANCES, DEFAULT_MODEL
    from claimsieve.settings import Settings
    from claimsieve_lab.labelled import read_sentiments
    from claimsieve_lab.training.settings import TrainSettings

    folder, machine = recipe_destination(name, output, overwrite), wiring.settings(Settings, device=device)
    chosen = TrainSettings.from_file(settings, DEFAULT_MODEL, base=base, epochs=epochs, seed=seed)
    pairs, held_out = (
        [item.as_pair() for item in read_sentiments(path, text_column=text_column, label_column=label_column)]
        if path
        else []
        for path in (input, validation)
    )
    require_training()
    from claimsieve_lab.training.run import Run
    from claimsieve_lab.training.stance import train_stance

    outputs = tuple((str(label), stance) for label, stance in AS_STANCES.items())
    train_stance(Run(folder, chosen, machine, pairs, held_out, outputs=outputs))
    say(f"Wrote the recipe to {folder}. " + (f"Use it with --sentiment-model {name}" if name else ""))
