"""Tiny models with random weights, which are prepared in a second or two."""

import shutil
import string
from pathlib import Path

import pytest

from support.processes import Cli

VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.ascii_lowercase, *string.punctuation]
VOCABULARY += [f"##{letter}" for letter in string.ascii_lowercase]


@pytest.fixture(scope="session")
def tiny_base(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A pair classifier's folder, with its labels in another order than `nli`'s."""
    import torch
    from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

    folder = tmp_path_factory.mktemp("base")
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(VOCABULARY),
        hidden_size=128,
        intermediate_size=128,
        num_hidden_layers=2,
        num_attention_heads=2,
        # Wide enough for different inputs to get clearly different answers.
        initializer_range=0.1,
        id2label=dict(enumerate(["CONTRADICTION", "ENTAILMENT", "NEUTRAL"])),
    )
    BertForSequenceClassification(config).save_pretrained(folder)
    BertTokenizer(vocab={token: number for number, token in enumerate(VOCABULARY)}).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def exported(tiny_base: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The recipe that `models export` writes for it."""
    home = tmp_path_factory.mktemp("exported")
    Cli(home)("models", "export", tiny_base, "--name", "tiny", "--max-tokens", 128)
    return home / "recipes/tiny"


@pytest.fixture
def cache(tmp_path: Path) -> Path:
    return tmp_path / "cache"


@pytest.fixture
def cli(cli: Cli, cache: Path) -> Cli:
    """With no model prepared."""
    return cli.with_variables(CLAIMSIEVE_MODEL_CACHE=cache)


@pytest.fixture
def tiny(exported: Path, cli: Cli) -> Path:
    """A copy of the recipe, installed as `tiny`."""
    return shutil.copytree(exported, cli.home / "recipes/tiny")
