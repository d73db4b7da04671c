from pathlib import Path
from typing import Any

import numpy as np
import pytest

from claimsieve.errors import FailedPreconditionError
from claimsieve.models.prepare import load
from claimsieve.models.recipe import Recipe
from claimsieve.models.runtime import Model, pool
from claimsieve.settings import Precision, Settings
from support.processes import Cli

PAIR = ("bats are not blind at all", "bats are blind")


def prepared(folder: Path, cache: Path) -> Model:
    return load(Recipe.from_folder(folder), Settings(model_cache=cache, precision=Precision.FP32))


def logits_of(model: Any, tokenizer: Any) -> list[float]:
    return model.eval()(**tokenizer(*PAIR, return_tensors="pt")).logits[0].tolist()


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.iterdir())


def test_a_recipe_has_the_models_labels_in_their_order(exported: Path) -> None:
    assert Recipe.from_folder(exported).manifest.labels == ("contradiction", "entailment", "neutral")


def test_a_recipe_leaves_out_the_bases_weights(exported: Path, tiny_base: Path) -> None:
    assert size_of(exported) < size_of(tiny_base) / 10


def test_an_exported_classifier_answers_as_its_source(exported: Path, tiny_base: Path, cache: Path) -> None:
    from claimsieve_lab.export.hub import load_classifier

    expected = logits_of(*load_classifier(str(tiny_base)))
    np.testing.assert_allclose(prepared(exported, cache).run_one(PAIR), expected, atol=1e-4)


def test_an_adapter_is_merged_into_the_base(tiny_base: Path, cache: Path, tmp_path: Path) -> None:
    import torch
    from peft import LoraConfig, get_peft_model

    from claimsieve_lab.export.hub import export_classifier, load_classifier

    model, tokenizer = load_classifier(str(tiny_base))
    without = logits_of(model, tokenizer)
    torch.manual_seed(0)
    config = LoraConfig(
        r=2, lora_alpha=8, target_modules=["value"], init_lora_weights=False, task_type="SEQ_CLS"
    )
    tuned = get_peft_model(model, config)
    tuned.save_pretrained(tmp_path / "adapter")
    export_classifier(
        str(tiny_base),
        tmp_path / "tuned",
        adapter=tmp_path / "adapter",
        labels=(),
        max_tokens=128,
        max_chars=500,
    )
    ours = prepared(tmp_path / "tuned", cache).run_one(PAIR)
    np.testing.assert_allclose(ours, logits_of(tuned, tokenizer), atol=0.01)
    assert not np.allclose(ours, without, atol=0.05)


def test_an_exported_embedder_answers_as_its_source(tiny_base: Path, cache: Path, tmp_path: Path) -> None:
    from sentence_transformers import SentenceTransformer

    from claimsieve_lab.export.hub import export_embedder

    export_embedder(str(tiny_base), tmp_path / "embedder")
    expected = SentenceTransformer(str(tiny_base), device="cpu").encode(PAIR[0], normalize_embeddings=True)
    ours = pool(prepared(tmp_path / "embedder", cache).run_one(PAIR[0]), "mean")
    np.testing.assert_allclose(ours, expected, atol=1e-4)


def test_labels_that_are_not_stances_are_not_exported(tiny_base: Path, tmp_path: Path) -> None:
    from claimsieve_lab.export.hub import export_classifier

    with pytest.raises(FailedPreconditionError, match="are not stances"):
        export_classifier(
            str(tiny_base),
            tmp_path / "x",
            adapter=None,
            labels=("a", "b", "c"),
            max_tokens=128,
            max_chars=500,
        )
    assert not (tmp_path / "x").exists()


@pytest.mark.usefixtures("tiny")
def test_a_recipe_is_not_replaced_unasked(cli: Cli, tiny_base: Path) -> None:
    assert "--overwrite" in cli("models", "export", tiny_base, "--name", "tiny", status=2).stderr


def test_a_folder_of_other_files_is_never_replaced(cli: Cli, tiny_base: Path, tmp_path: Path) -> None:
    (tmp_path / "notes.txt").write_text("Mine")
    cli("models", "export", tiny_base, "--output", tmp_path, "--overwrite", status=2)
    assert (tmp_path / "notes.txt").read_text() == "Mine"


def test_a_built_in_name_cannot_be_taken(cli: Cli, tiny_base: Path) -> None:
    assert "built-in" in cli("models", "export", tiny_base, "--name", "nli", status=2).stderr
