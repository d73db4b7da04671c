"""Draws a file small enough for a CPU from an assembled one: so many short pairs of each origin.

Usage: python training/draw.py INPUT OUTPUT ORIGIN=COUNT... [--hard-for RECIPE]
"""

import argparse
import random
from dataclasses import fields
from pathlib import Path

import numpy as np
import torch
from assemble import read_rows, write_rows
from public import Row

from claimsieve.models.runtime import softmax
from claimsieve.settings import Settings
from claimsieve.text import cleaned_pair
from claimsieve.types import Pair
from claimsieve_lab.training.adapters import open_trainee
from claimsieve_lab.training.settings import TrainSettings
from claimsieve_lab.training.stance import predict

_LONGEST_POST = 500
_CANDIDATES_A_PLACE = 2
# The weight of a pair that the model is sure and right about, where one that it gets wrong has about 1.
_EASY_WEIGHT = 0.1


def mostly_hard(rows: list[Row], count: int, model: str) -> list[Row]:
    """Prefers the pairs that the model gets wrong, since the others would teach a larger model little."""
    trainee = open_trainee(TrainSettings(base=model), "classifier", Settings().home)
    names = {field.name for field in fields(Pair)} - {"language"}
    pairs = [cleaned_pair(Pair(**{name: row[name] for name in names & row.keys()})) for row in rows]
    probabilities = softmax(predict(trainee, pairs, torch.device("cpu")))
    labels = trainee.manifest.labels
    # A label such as "neither" has no column, and counts as unrelated.
    columns = [labels.index(row["stance"]) if row["stance"] in labels else -1 for row in rows]
    weights = 1 + _EASY_WEIGHT - probabilities[np.arange(len(rows)), columns].astype(float)
    drawn = np.random.default_rng(0).choice(len(rows), count, replace=False, p=weights / weights.sum())
    return [rows[at] for at in drawn]


def main(source: Path, target: Path, counts: list[str], hard_for: str | None) -> None:
    rows = [row for row in read_rows(source) if len(row["post"]) < _LONGEST_POST]
    random.Random(0).shuffle(rows)
    drawn = []
    for origin, _, number in (count.partition("=") for count in counts):
        count = int(number)
        candidates = [row for row in rows if row["origin"] == origin][: _CANDIDATES_A_PLACE * count]
        choose = hard_for and len(candidates) > count
        drawn += mostly_hard(candidates, count, hard_for) if choose else candidates[:count]
    write_rows(target, drawn)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    parser.add_argument("counts", nargs="+")
    parser.add_argument("--hard-for", help="A small model's recipe. Its errors are drawn more often.")
    main(**vars(parser.parse_args()))
