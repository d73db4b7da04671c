"""What labels buy: each narrative method on SemEval-2016's test split, from no labels to all of them.

Usage: python benchmarks/narratives.py PUBLIC_DATA_FOLDER OUTPUT_FOLDER

A target is a narrative: a tweet in favour promotes it, one against discusses it, and any other does neither.
Everything starts from `nli`, since `post` was trained on these tweets. Methods are chosen and calibrated by
cross-validation on the training labels alone, and the test split is scored through the serving classes.
"""

import asyncio
import csv
import json
import logging
import random
import sys
from pathlib import Path

import torch
from matplotlib.figure import Figure

sys.path.append(str(Path(__file__).parents[1] / "training"))
from public import SEMEVAL_CLAIMS, Public

from claimsieve.models import recipe
from claimsieve.models.prepare import load
from claimsieve.settings import Settings
from claimsieve_lab.signals import selection
from claimsieve_lab.signals.fitting import LINEAR, Fitter
from claimsieve_lab.signals.networks import DEFAULTS
from claimsieve_lab.signals.results import answers, score
from claimsieve_lab.signals.task import Task, narrative_task
from claimsieve_lab.training.settings import TrainSettings
from claimsieve_stance.classifier import Classifier
from claimsieve_stance.signals.signal import SignalModel

DEFINITIONS = {target: wordings[0][0] for target, wordings in SEMEVAL_CLAIMS.items()}
SIZES = {"0": 0, "10": 10, "100": 100, "all": 10_000}
FILES = {"train": "trainingdata-all-annotations.txt.gz", "test": "testdata-all-annotations.txt"}


def task_of(data: Path, split: str, size: int, out: Path) -> Task:
    rows = Public(data).table(
        f"semeval2016_task6/{FILES[split]}", "latin-1", delimiter="\t", quoting=csv.QUOTE_NONE
    )
    random.Random(0).shuffle(rows)
    chosen = [
        row for target in DEFINITIONS for row in [row for row in rows if row["Target"] == target][:size]
    ]
    lines = [
        {"text": row["Tweet"].replace("#SemST", ""), "narrative": row["Target"], "label": row["Stance"]}
        for row in chosen
    ]
    path = out / f"{split}-{size}.jsonl"
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return narrative_task(DEFINITIONS, path if size else None)


async def logits_of(folder: Path, test: Task, known: dict) -> dict:
    """`known` has the definitions' logits after the first call, since no label changes them."""
    machine, chosen = Settings(), recipe.Recipe.from_folder(folder)

    async def classifier_of(name: str) -> Classifier:
        return Classifier(load(recipe.find(name, machine.home), machine))

    model = await SignalModel.load(chosen, machine, classifier_of)
    return {
        member.method: known[member.method]
        if member.method == "nli" and known
        else await method.logits(test.texts)
        for member, method in zip(chosen.manifest.members, model.methods, strict=True)
    }


def measure(data: Path, out: Path) -> dict:
    test, figures, logits = task_of(data, "test", SIZES["all"], out), {}, {}
    for name, size in reversed(SIZES.items()):
        task = task_of(data, "train", size, out)
        fitter = Fitter(
            task, out / f"labels-{name}", TrainSettings.from_file(None, "nli", DEFAULTS), Settings(), "nli"
        )
        results = selection.compare(fitter, selection.expand([], task), 5)
        fitter.write({method: item for result in results for method, item in result.members.items()}, "")
        logits = asyncio.run(logits_of(fitter.folder, test, logits))
        figures[name] = {}
        for result in results:
            scored = score(result.method, {}, test, answers(result.method, result.members, logits))
            # Results come best first, so the TF-IDF model is the one that cross-validation prefers.
            row = {
                "method": result.method,
                "validation": result.mcc,
                "mcc": scored.mcc,
                "narrative_mcc": scored.narrative_mcc,
                "kept": result is results[0],
            }
            figures[name].setdefault("tfidf" if result.method in LINEAR else result.method, row)
        print(name, json.dumps(figures[name]), flush=True)
        (out / "figures.json").write_text(json.dumps(figures, indent=2))
    return dict(reversed(figures.items()))


def draw(figures: dict, path: Path) -> None:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    for axes, key, title in zip(
        figure.subplots(1, 2, sharey=True),
        ("mcc", "narrative_mcc"),
        ("The post's level", "Mean over the narratives"),
        strict=True,
    ):
        for method in ("nli", "nearest", "tfidf", "encoder", "pairs", "vote", "mean"):
            axes.plot(
                list(figures),
                [row.get(method, {}).get(key, float("nan")) for row in figures.values()],
                "o-",
                label=method,
            )
        axes.set(title=title, xlabel="Labelled tweets a narrative", ylabel="MCC")
        axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("claimsieve_lab").setLevel(logging.INFO)
    torch.set_num_threads(Settings().threads)
    output = Path(sys.argv[2])
    output.mkdir(parents=True, exist_ok=True)
    draw(measure(Path(sys.argv[1]), output), output / "narratives.png")
