import asyncio
import json
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from claimsieve import calls
from claimsieve.models.embedder import Embedder
from claimsieve.types import Query
from claimsieve_lab.training.adaptation import cropped_pairs
from claimsieve_retriever import startup
from claimsieve_retriever.settings import RetrieverSettings
from support.banks import create
from support.processes import Cli
from support.samples import AUTISM, MOON, PARAGRAPHS, REFUTING, SPREADING

PAIRS = [
    (SPREADING, AUTISM.claim, "agree"),
    (REFUTING, AUTISM.claim, "disagree"),
    ("Nobody ever landed on the Moon", MOON.claim, "agree"),
    (PARAGRAPHS[0], MOON.claim, "unrelated"),
]


def labelled(folder: Path) -> Path:
    (folder / "pairs.tsv").write_text("\n".join(map("\t".join, [("post", "claim", "stance"), *PAIRS])))
    return folder / "pairs.tsv"


@given(st.lists(st.sampled_from(["bats", "are", "blind", "moon"]), max_size=30), st.integers())
def test_a_pairs_claim_is_a_run_of_its_posts_words(words: list[str], seed: int) -> None:
    pairs = cropped_pairs([" ".join(words)], seed)
    assert len(pairs) == (len(words) >= 8)
    assert all(item.pair.claim in " ".join(words) and item.pair.post for item in pairs)


def test_adapt_leaves_the_measured_posts_out_and_reports_before_and_after(cli: Cli, tmp_path: Path) -> None:
    (tmp_path / "posts.txt").write_text("\n".join([*PARAGRAPHS, SPREADING]))
    outcome = cli(
        "train", "adapt", "-i", tmp_path / "posts.txt", "--labels", labelled(tmp_path), "--name", "ours"
    )
    assert {"measure": "hits_at_1", "before": 1, "after": 1} in outcome.lines
    assert f"on {len(PARAGRAPHS) - 1} posts" in outcome.stderr
    cli("models", "use", "ours")
    assert {line["name"] for line in cli("models", "list").lines if line["default"]} == {"ours", "post"}


async def test_the_old_index_serves_and_takes_edits_while_the_new_one_is_built(
    tmp_path: Path, monkeypatch
) -> None:
    settings, request = RetrieverSettings(home=tmp_path), calls.RetrieveRequest((Query(SPREADING),))
    reached, release, embed = asyncio.Event(), asyncio.Event(), Embedder.embed

    async def held(self: Embedder, texts):
        if self.model.recipe.name == "minilm":
            reached.set()
            await release.wait()
        return await embed(self, texts)

    monkeypatch.setattr(Embedder, "embed", held)
    retriever, editor = await startup.over_store(settings, allow_starter=False)
    await create(editor, MOON)
    old = (await retriever.retrieve(request)).model
    settings.choice_file.write_text("minilm")
    await asyncio.wait_for(reached.wait(), 900)
    await create(editor, AUTISM)
    async with asyncio.timeout(60):
        while (response := await retriever.retrieve(request)).model == old:
            assert response.rankings[0].matches[0].id == AUTISM.id
            release.set()
            await asyncio.sleep(0.01)
    assert (response.model.partition("@")[0], response.rankings[0].matches[0].id) == ("minilm", AUTISM.id)


def test_the_baseline_gates_and_then_takes_a_side(cli: Cli, tmp_path: Path) -> None:
    file = labelled(tmp_path)
    found = json.loads(
        cli("evaluate", "stance", "-i", file, "--baseline", "bertscore-sbert", "--fit", file).stdout
    )
    assert (found["models"]["stance"].split()[0], found["metrics"]["accuracy"]["value"]) == (
        "bertscore-sbert",
        1,
    )
