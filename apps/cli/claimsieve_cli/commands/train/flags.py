"""The options of every kind of training."""

from pathlib import Path
from typing import Annotated

from typer import Option

SettingsFile = Annotated[
    Path | None, Option("--settings", exists=True, help="A TOML file of training settings.")
]
Base = Annotated[
    str | None, Option(help="A recipe to go on from, a hub name or a folder. By default, the default model.")
]
Epochs = Annotated[int | None, Option(help="Passes over the data.")]
Seed = Annotated[int | None, Option(help="Fixes the order of the pairs and the first weights; 0 by default.")]
