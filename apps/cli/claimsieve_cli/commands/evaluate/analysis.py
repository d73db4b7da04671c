"""Sentiment, the ways of searching, and a team's own classifiers."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option, Typer

from claimsieve.sentiment import DEFAULT_MODEL
from claimsieve_cli import backend, options, questions
from claimsieve_cli.commands.evaluate.running import Json, Sample, Seed, deliver, run
from claimsieve_runtime import wiring
from claimsieve_runtime.bank_files import BankFile

app = Typer()


@app.command()
def sentiment(
    context: Context,
    input: Annotated[
        Path, Option("--input", "-i", metavar="FILE", help="Posts with a sentiment, and optionally a target.")
    ],
    sentiment_model: questions.SentimentModel = "",
    sample: Sample = None,
    seed: Seed = 0,
    json: Json = None,
    report: options.Report = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    server: options.Server = None,
    device: options.DeviceName = None,
) -> None:
    """Score the sentiment model: macro F1, macro recall and confusion."""
    from claimsieve_lab.evaluation import cases
    from claimsieve_lab.evaluation.sentiment import evaluate_sentiment
    from claimsieve_lab.labelled import read_sentiments

    labelled = cases.sample(
        read_sentiments(input, text_column=text_column, label_column=label_column), sample, seed
    )
    found = run(
        context,
        wiring.open_gateway(server, device, model=sentiment_model or DEFAULT_MODEL, retriever=False),
        lambda asker: evaluate_sentiment(asker, labelled, sentiment_model, seed),
    )
    deliver(found, json, report)


@app.command()
def search(
    context: Context,
    input: Annotated[
        Path, Option("--input", "-i", metavar="FILE", help="Posts, each labelled as wanted or not.")
    ],
    relevant: Annotated[
        list[str] | None,
        Option(metavar="LABEL", help="A label of the wanted posts. By default yes, true, 1 or agree."),
    ] = None,
    keywords: questions.Keywords = None,
    sentiment: questions.Feeling = None,
    about: questions.About = "",
    agrees_with: questions.AgreesWith = None,
    disagrees_with: questions.DisagreesWith = None,
    threshold: questions.Threshold = None,
    thorough: questions.Thorough = False,
    model: options.StanceModel = "",
    sentiment_model: questions.SentimentModel = "",
    seed: Seed = 0,
    json: Json = None,
    report: options.Report = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    server: options.Server = None,
    device: options.DeviceName = None,
) -> None:
    """Compare the search methods that the question's parts allow: precision, recall and F1."""
    from claimsieve.settings import Settings
    from claimsieve_lab.evaluation.search import compare_methods, read_wanted
    from claimsieve_workbench.pile import Pile

    question = questions.asked(context.params)
    posts, wanted = read_wanted(input, relevant or (), text_column, label_column)
    pile = Pile(posts, wiring.settings(Settings).home / "embeddings/posts")
    found = run(
        context,
        backend.open_for(question, server, device, model),
        lambda asker: compare_methods(asker, pile, wanted, question, seed),
    )
    deliver(found, json, report)


@app.command()
def signal(
    context: Context,
    input: Annotated[
        Path, Option("--input", "-i", metavar="FILE", help="Labelled posts, as `train` takes them.")
    ],
    signal: Annotated[str, Option(metavar="NAME", help="A classifier of your own.")],
    definitions: Annotated[Path | None, Option(metavar="FILE", help="Its narratives, if it has any.")] = None,
    bank_name: options.BankName = "",
    seed: Seed = 0,
    json: Json = None,
    report: options.Report = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    server: options.Server = None,
    device: options.DeviceName = None,
) -> None:
    """Score a classifier of your own through Classify: F1, MCC and confusion."""
    from claimsieve_lab.evaluation.signal import evaluate_signal
    from claimsieve_lab.labelled import read_labelled_posts
    from claimsieve_lab.signals.task import classifier_task, narrative_task, read_definitions

    columns = {"text_column": text_column, "label_column": label_column}
    if definitions:
        task = narrative_task(read_definitions(definitions), input, **columns)
    else:
        task = classifier_task(read_labelled_posts(input, **columns))
    # The verdicts are not looked at, so here no bank need be searched.
    opening = wiring.open_gateway(server, device, None if server else BankFile("none", ()))
    deliver(
        run(context, opening, lambda asker: evaluate_signal(asker, task, signal, bank_name, seed)),
        json,
        report,
    )
