"""`claimsieve train gate`, on the published embedder, which has none."""

import json
from itertools import product

import pytest

from claimsieve.errors import InvalidArgumentError
from claimsieve.models.embedder import Embedder
from claimsieve.models.prepare import load
from claimsieve.models.recipe import BUILT_IN, Recipe
from claimsieve.settings import Settings
from claimsieve.types import Pair, Stance
from claimsieve_lab.labelled import LabelledPair
from claimsieve_lab.training.gate import fit_gate

WHO = ["The senate", "The army", "NATO", "The governor", "A drug company", "The police"]
DID = ["banned", "forged", "sold", "destroyed", "leaked"]


def rows(*things):
    return [
        {
            "post": f"Did you hear? {who} {did} our {thing} last week.",
            "claim": f"{who} {did} {thing}.",
            "stance": "agree",
        }
        for who, did, thing in product(WHO, DID, things)
    ]


async def test_the_command_adds_a_gate_that_passes_posts_on_new_claims_alone(cli, tmp_path):
    files = {
        "input": rows("maps", "gold"),
        "validation": rows("ballots", "passports", "pensions", "satellites"),
    }
    flags = []
    for name, lines in files.items():
        (path := tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, lines)))
        flags += [f"--{name}", path]
    cli("train", "gate", *flags, "--base", "minilm", "--output", tmp_path / "gated", "--keep", 1)
    gated, base = Recipe.from_folder(tmp_path / "gated"), Recipe.from_folder(BUILT_IN / "minilm")
    assert (gated.weights_digest == base.weights_digest, gated.version == base.version) == (True, False)
    embedder, claim = Embedder(load(gated, Settings())), "The mayor sold the harbour."
    gate, [embedding] = embedder.gate, await embedder.embed([claim])
    posts = gate.read_posts(["The mayor sold the harbour!", "Happy birthday, Gran!"])
    scores = [gate.scores(post, *gate.read_claims([claim], embedding.vector[None]))[0] for post in posts]
    assert scores[0] >= gate.threshold > scores[1]


def test_a_threshold_needs_enough_validation_pairs(load_model):
    pair = Pair("The army sold our maps.", "The army sold maps.")
    with pytest.raises(InvalidArgumentError, match="has 1 agreeing"):
        fit_gate(Embedder(load_model("minilm")), [pair], [LabelledPair(pair, Stance.AGREE)], 0.99)
