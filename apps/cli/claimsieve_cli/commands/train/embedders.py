"""The retriever's embedder, from labelled pairs or from posts alone."""

import asyncio
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from claimsieve.errors import InvalidArgumentError
from claimsieve_cli import options
from claimsieve_cli.commands.evaluate.stages import retrieval_cases
from claimsieve_cli.commands.models import Folder, Name, Overwrite, recipe_destination
from claimsieve_cli.commands.train.flags import Base, Epochs, Seed, SettingsFile
from claimsieve_cli.commands.train.pairs import read_unlabelled
from claimsieve_cli.extras import require_training
from claimsieve_cli.output import Layout, Output
from claimsieve_cli.terminal import reporting, say
from claimsieve_runtime import wiring

app = Typer()

_ADAPTING = {"epochs": 1, "batch_size": 64, "learning_rate": 1e-4}
_CHANGE = Layout(
    ["measure", "before", "after"],
    lambda line: line,
    {"measure": None, "before": 8, "after": 8},
    lambda line, _: [line["measure"], f"{line['before']:.3f}", f"{line['after']:.3f}"],
)


@app.command()
def embedder(
    input: Annotated[
        Path, Option("--input", "-i", help="Labelled pairs. The unrelated ones serve as near misses.")
    ],
    name: Name = None,
    output: Folder = None,
    overwrite: Overwrite = False,
    settings: SettingsFile = None,
    base: Base = None,
    epochs: Epochs = None,
    seed: Seed = None,
    text_column: options.TextColumn = None,
    claim_column: options.ClaimColumn = None,
    label_column: options.LabelColumn = None,
    device: options.DeviceName = None,
) -> None:
    """Fit the retriever's embedder on labelled pairs."""
    from claimsieve_lab.labelled import read_labelled
    from claimsieve_lab.training.settings import TrainSettings
    from claimsieve_retriever.settings import RetrieverSettings

    folder, machine = (
        recipe_destination(name, output, overwrite),
        wiring.settings(RetrieverSettings, device=device),
    )
    chosen = TrainSettings.from_file(settings, machine.chosen_embedder(), base=base, epochs=epochs, seed=seed)
    pairs = read_labelled(
        input, text_column=text_column, claim_column=claim_column, label_column=label_column
    ).pairs
    require_training()
    from claimsieve_lab.training.embedder import train_embedder
    from claimsieve_lab.training.run import Run

    train_embedder(Run(folder, chosen, machine, pairs))
    say(f"Wrote the recipe to {folder}. `claimsieve models use {name or folder}` switches to it.")


@app.command()
def gate(
    input: Annotated[
        Path, Option("--input", "-i", help="Pairs of a post and a claim. No labels are needed.")
    ],
    validation: Annotated[Path, Option(help="Labelled pairs on other claims, for choosing the threshold.")],
    name: Name = None,
    output: Folder = None,
    overwrite: Overwrite = False,
    base: Annotated[str | None, Option(help="The embedder's recipe. By default, the one in use.")] = None,
    keep: Annotated[
        float, Option(min=0.5, max=1, help="The share of the agreeing and denying pairs that must pass.")
    ] = 0.99,
    device: options.DeviceName = None,
) -> None:
    """Copy an embedder with a new gate, which drops most irrelevant posts before they are embedded."""
    from claimsieve.models import recipe
    from claimsieve.models.embedder import Embedder
    from claimsieve.models.prepare import load
    from claimsieve_lab.labelled import read_labelled
    from claimsieve_lab.training.gate import fit_bridge, fit_gate, write_with
    from claimsieve_retriever.settings import RetrieverSettings

    folder = recipe_destination(name, output, overwrite)
    machine = wiring.settings(RetrieverSettings, device=device)
    chosen = recipe.find(base or machine.chosen_embedder(), machine.home, "embedder")
    pairs, held_out = read_unlabelled(input), read_labelled(validation).pairs
    model = Embedder(load(chosen, machine))
    if len(chosen.manifest.languages) == 1:
        fitted = fit_gate(model, pairs, held_out, keep)
        use = f"`claimsieve models use {name or folder}` switches to it."
    else:
        fitted = fit_bridge(model, Embedder(load(machine.embedder_recipe(), machine)), pairs, held_out, keep)
        use = f"Use it with CLAIMSIEVE_MULTILINGUAL_EMBEDDER={name or folder}"
    write_with(chosen, fitted, folder)
    say(fitted.summary)
    say(f"Wrote the recipe to {folder}. {use}")


@app.command()
def adapt(
    input: Annotated[Path, Option("--input", "-i", metavar="FILE", help="Unlabelled posts.")],
    name: Name = None,
    output: Folder = None,
    overwrite: Overwrite = False,
    labels: Annotated[
        Path | None,
        Option(metavar="FILE", help="What to measure it on, as `evaluate retrieval --input` takes it."),
    ] = None,
    qrels: Annotated[Path | None, Option(metavar="FILE", help="As for `evaluate retrieval`.")] = None,
    bank: options.BankFile = None,
    settings: SettingsFile = None,
    base: Base = None,
    epochs: Epochs = None,
    seed: Seed = None,
    format: options.Format = None,
    text_column: options.TextColumn = None,
    device: options.DeviceName = None,
) -> None:
    """Go on training the embedder on unlabelled posts, and compare it before and after."""
    from claimsieve.text import own_text
    from claimsieve_lab.evaluation.asking import Asker
    from claimsieve_lab.evaluation.cases import read_all_posts
    from claimsieve_lab.evaluation.retrieval import evaluate_retrieval
    from claimsieve_lab.training.adaptation import cropped_pairs
    from claimsieve_lab.training.settings import TrainSettings
    from claimsieve_retriever.settings import RetrieverSettings

    if (qrels or bank) and not labels:
        raise InvalidArgumentError("--qrels and --bank go with --labels")
    folder, machine = (
        recipe_destination(name, output, overwrite),
        wiring.settings(RetrieverSettings, device=device),
    )
    chosen = TrainSettings.from_file(
        settings, machine.chosen_embedder(), _ADAPTING, base=base, epochs=epochs, seed=seed
    )
    entries, cases = retrieval_cases(labels, qrels, bank) if labels else (None, [])
    measured = {own_text(case.post) for case in cases}
    texts = (text for text in map(own_text, read_all_posts(input, text_column)) if text not in measured)
    if not (pairs := cropped_pairs(texts, chosen.seed)):
        raise InvalidArgumentError("has no post of eight words or more, besides those in --labels", "--input")
    require_training()
    from claimsieve_lab.training.embedder import train_embedder
    from claimsieve_lab.training.run import Run

    async def measure(embedder: str) -> dict[str, float | None]:
        async with wiring.open_gateway(None, device, entries, stance=False, embedder=embedder) as gateway:
            with reporting() as progress:
                found = await evaluate_retrieval(Asker(gateway, progress), cases)
        return {measure: estimate.value for measure, estimate in found.metrics.items()}

    before = asyncio.run(measure(chosen.base)) if cases else {}
    train_embedder(Run(folder, chosen, machine, pairs))
    after = asyncio.run(measure(str(folder))) if cases else {}
    Output(format, _CHANGE).write(
        [{"measure": key, "before": before[key], "after": after[key]} for key in after]
    )
    say(f"Wrote the recipe to {folder}. `claimsieve models use {name or folder}` switches to it.")
    if cases and (after["mrr"] or 0) <= (before["mrr"] or 0):
        say(f"It is no better than {chosen.base} on your labels, so keep that.")
    if not cases:
        say(
            "It may be worse than before: measure it first, with --labels or `evaluate retrieval --embedder`."
        )
