from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from claimsieve.errors import AlreadyExistsError, InvalidArgumentError
from claimsieve_cli import options
from claimsieve_cli.extras import require_training
from claimsieve_cli.output import Layout, Output
from claimsieve_cli.terminal import say
from claimsieve_runtime import wiring

app = Typer(help="List, prepare and export models.", no_args_is_help=True)

_LAYOUT = Layout(
    ["name", "kind", "version", "default", "prepared", "base", "folder", "languages"],
    lambda line: {**line, "languages": "|".join(line["languages"])},
    {"name": 22, "kind": 10, "prepared": 8, "base": None},
    lambda line, _: [
        line["name"] + (" (default)" if line["default"] else ""),
        line["kind"],
        "yes" if line["prepared"] else "no",
        line["base"] or "",
    ],
)

Name = Annotated[str | None, Option(help="Install the recipe under this name in the data folder.")]
Folder = Annotated[Path | None, Option("--output", "-o", help="Write the recipe to this folder instead.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace a recipe that is there already.")]


def recipe_destination(name: str | None, output: Path | None, overwrite: bool) -> Path:
    from claimsieve.models import recipe
    from claimsieve.settings import Settings

    if output is None and name is not None:
        if not name.replace("-", "_").isidentifier() or (recipe.BUILT_IN / name).exists():
            raise InvalidArgumentError(
                "must be letters, digits, '-' and '_', and no built-in model's name", "--name"
            )
        output = recipe.user_recipes(wiring.settings(Settings).home) / name
    elif output is None or name is not None:
        raise InvalidArgumentError("give either --name or --output")
    if (output / recipe.MANIFEST).exists():
        if not overwrite:
            raise AlreadyExistsError(f"{output} holds a recipe already; --overwrite replaces it")
    elif output.exists() and any(output.iterdir()):
        raise AlreadyExistsError(f"{output} holds other files; name a new folder")
    return output.resolve()


def _defaults(*, multilingual: bool = False) -> list[str]:
    from claimsieve_retriever.settings import RetrieverSettings
    from claimsieve_stance.settings import StanceSettings

    retriever, stance = wiring.settings(RetrieverSettings), wiring.settings(StanceSettings)
    if multilingual:
        return [retriever.multilingual_embedder, stance.multilingual_stance_model]
    return [retriever.chosen_embedder(), stance.stance_model]


@app.command("list")
def list_models(format: options.Format = None, device: options.DeviceName = None) -> None:
    """Show the built-in models and your own, and whether they are prepared for this device."""
    from claimsieve.models import recipe
    from claimsieve.models.prepare import is_prepared
    from claimsieve.settings import Settings

    settings = wiring.settings(Settings, device=device)
    defaults = _defaults()
    lines = [
        {
            "name": name,
            "kind": found.manifest.kind,
            "version": found.version,
            "default": name in defaults,
            "prepared": is_prepared(found, settings),
            "base": found.manifest.base and found.manifest.base.source,
            "folder": str(found.folder),
            "languages": list(found.manifest.languages),
        }
        for name, found in recipe.readable(settings.home).items()
    ]
    Output(format, _LAYOUT).write(lines)


@app.command()
def prepare(
    names: Annotated[
        list[str] | None, Argument(metavar="[NAME]...", help="By default, the default models.")
    ] = None,
    all: Annotated[bool, Option("--all", help="Every installed model.")] = False,
    multilingual: Annotated[
        bool, Option("--multilingual", help="Also the models for languages other than English.")
    ] = False,
    bases: Annotated[
        list[Path] | None,
        Option(
            "--base",
            exists=True,
            file_okay=False,
            help="A base model's folder, instead of the hub. May be repeated.",
        ),
    ] = None,
    device: options.DeviceName = None,
) -> None:
    """Fetch base weights and build models for this device. Afterwards they work offline."""
    from claimsieve.models import recipe
    from claimsieve.models.base import base_file, sha256
    from claimsieve.models.prepare import prepare as prepare_model
    from claimsieve.settings import Settings

    settings = wiring.settings(Settings, device=device)
    chosen = list(recipe.installed(settings.home)) if all else names or _defaults()
    if multilingual and not all:
        chosen = [*chosen, *_defaults(multilingual=True)]
    folders = {sha256(base_file(str(base), None, recipe.BASE_WEIGHTS)): base for base in bases or ()}
    for found in [recipe.find(name, settings.home) for name in chosen]:
        for part in found.graphs(settings.home):
            needed = part.manifest.base
            if folders and needed and needed.sha256 not in folders:
                raise InvalidArgumentError(
                    f"no folder has the checksum of {needed.source}, the base of {part.name}", "--base"
                )
            folder = prepare_model(part, settings, folders.get(needed.sha256) if needed else None)
            say(f"Model {part.name} is ready in {folder}")


@app.command()
def use(
    embedder: Annotated[str, Argument(help="An embedder's name, or its recipe's folder.")],
    device: options.DeviceName = None,
) -> None:
    """Make it the embedder. A running retriever indexes anew, and serves the old index meanwhile."""
    from claimsieve.files import replacing
    from claimsieve.models import recipe
    from claimsieve.models.prepare import prepare as prepare_model
    from claimsieve_retriever.settings import RetrieverSettings

    settings = wiring.settings(RetrieverSettings, device=device)
    found = recipe.find(embedder, settings.home, "embedder")
    prepare_model(found, settings)
    settings.home.mkdir(parents=True, exist_ok=True)
    with replacing(settings.choice_file, private=False) as file:
        file.write((embedder if embedder in recipe.installed(settings.home) else str(found.folder)).encode())
    say(
        f"The embedder is now {found.label}"
        + (", except where CLAIMSIEVE_EMBEDDER is set." if settings.embedder else ".")
    )


def _language_codes(given: list[str]) -> tuple[str, ...]:
    from claimsieve.text import SUPPORTED_LANGUAGES, primary_subtag

    codes = tuple(dict.fromkeys(primary_subtag(tag) for item in given for tag in item.split(",")))
    if not set(codes) <= set(SUPPORTED_LANGUAGES):
        raise InvalidArgumentError(f"must be one of {', '.join(SUPPORTED_LANGUAGES)}", "--language")
    return codes


@app.command()
def export(
    source: Annotated[str, Argument(help="A model's name on the Hugging Face hub, or its folder.")],
    name: Name = None,
    output: Folder = None,
    overwrite: Overwrite = False,
    embedder: Annotated[
        bool, Option("--embedder", help="It is a sentence encoder, not a pair classifier.")
    ] = False,
    adapter: Annotated[
        Path | None, Option(exists=True, file_okay=False, help="A LoRA adapter saved by PEFT.")
    ] = None,
    labels: Annotated[
        str, Option(help="The outputs' names in order, with commas, if the model's own will not do.")
    ] = "",
    max_tokens: Annotated[int, Option(min=16, help="The longest pair that the classifier takes.")] = 512,
    max_chars: Annotated[
        int, Option(min=100, help="Longer posts are shortened to the parts nearest the claim.")
    ] = 1_500,
    languages: Annotated[
        list[str] | None,
        Option("--language", help="A language that it reads, such as pt. May be repeated. By default en."),
    ] = None,
) -> None:
    """Write a recipe for a published model. Needs the `train` extra."""
    folder = recipe_destination(name, output, overwrite)
    if embedder and (adapter or labels):
        raise InvalidArgumentError("takes neither --adapter nor --labels", "--embedder")
    read = _language_codes(languages or ["en"])
    require_training()
    from claimsieve_lab.export import hub

    if embedder:
        hub.export_embedder(source, folder, languages=read)
    else:
        named = tuple(label.strip().lower() for label in labels.split(",") if label.strip())
        hub.export_classifier(
            source,
            folder,
            adapter=adapter,
            labels=named,
            max_tokens=max_tokens,
            max_chars=max_chars,
            languages=read,
        )
    use = f"`claimsieve models use {name or folder}` switches to it." if embedder else "Use it with --model."
    say(f"Wrote the recipe to {folder}. {use}")
