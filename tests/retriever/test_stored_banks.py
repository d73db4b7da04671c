from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import pytest

from claimsieve import calls
from claimsieve.errors import NotFoundError
from claimsieve.models.embedder import Embedder, Embedding
from claimsieve.models.runtime import Model
from claimsieve.types import BankVersion, Query
from claimsieve_retriever.bank.editor import BankEditor
from claimsieve_retriever.bank.store import BankStore
from claimsieve_retriever.claim_vectors import ClaimVectors
from claimsieve_retriever.follower import StoredBanks
from claimsieve_retriever.retriever import Retriever
from support.samples import AUTISM, BANK, MOON, SPREADING

REQUEST = calls.RetrieveRequest((Query(SPREADING),))


class WatchedEmbedder(Embedder):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.texts: list[str] = []

    async def embed(self, texts: Sequence[str]) -> list[Embedding]:
        self.texts += texts
        return await super().embed(texts)


def start(model: Model, home: Path) -> tuple[Retriever, list[str]]:
    """A new retriever, and the texts that it embeds."""
    embedder = WatchedEmbedder(model)
    vectors = ClaimVectors(embedder, home)
    return Retriever(embedder, StoredBanks(BankStore(home), vectors, allow_starter=False)), embedder.texts


@pytest.fixture
def editor(tmp_path: Path) -> BankEditor:
    return BankEditor(BankStore(tmp_path))


@pytest.fixture
def with_starter(embedder: Embedder, vectors: ClaimVectors, tmp_path: Path) -> Retriever:
    return Retriever(embedder, StoredBanks(BankStore(tmp_path), vectors, allow_starter=True))


async def test_a_restart_embeds_only_the_post_and_answers_alike(
    embedder: Embedder, editor: BankEditor, tmp_path: Path
) -> None:
    await editor.import_entries(calls.ImportEntriesRequest(BANK))
    before = await start(embedder.model, tmp_path)[0].retrieve(REQUEST)
    restarted, embedded = start(embedder.model, tmp_path)
    assert await restarted.retrieve(REQUEST) == before
    assert embedded == [SPREADING]


async def test_an_edit_embeds_only_its_new_wording(
    embedder: Embedder, editor: BankEditor, tmp_path: Path
) -> None:
    await editor.import_entries(calls.ImportEntriesRequest(BANK))
    retriever, embedded = start(embedder.model, tmp_path)
    await retriever.retrieve(REQUEST)
    embedded.clear()
    await editor.update_entry(calls.UpdateEntryRequest(replace(MOON, variants=("Nobody went to the Moon.",))))
    await retriever.retrieve(REQUEST)
    assert embedded == ["Nobody went to the Moon.", SPREADING]


async def test_one_models_embeddings_are_not_used_for_another(
    load_model: Callable[..., Model], editor: BankEditor, tmp_path: Path
) -> None:
    await editor.create_entry(calls.CreateEntryRequest(MOON))
    await start(load_model("minilm", "int8"), tmp_path)[0].retrieve(REQUEST)
    other, embedded = start(load_model("minilm", "fp32"), tmp_path)
    await other.retrieve(REQUEST)
    assert MOON.claim in embedded


async def test_the_starter_bank_stands_in_and_is_not_stored(
    with_starter: Retriever, editor: BankEditor
) -> None:
    response = await with_starter.retrieve(REQUEST)
    assert (response.bank.starter, response.rankings[0].matches[0].id) == (True, "vaccines-cause-autism")
    assert (await editor.list_banks(calls.ListBanksRequest())).banks == ()


@pytest.mark.parametrize(("bank", "version"), [("", ("default", 1, 1)), ("other", ("default", 0, 0))])
async def test_storing_any_bank_ends_the_starter_banks_use(
    with_starter: Retriever, editor: BankEditor, bank: str, version: tuple[str, int, int]
) -> None:
    await with_starter.retrieve(REQUEST)
    await editor.create_entry(calls.CreateEntryRequest(AUTISM, bank))
    assert (await with_starter.retrieve(REQUEST)).bank == BankVersion(*version, starter=False)


async def test_emptying_a_bank_does_not_bring_the_starter_back(
    with_starter: Retriever, editor: BankEditor
) -> None:
    await editor.create_entry(calls.CreateEntryRequest(AUTISM))
    await editor.delete_entry(calls.DeleteEntryRequest(AUTISM.id))
    assert (await with_starter.retrieve(REQUEST)).bank == BankVersion("default", 2, 0, starter=False)


async def test_the_starter_bank_never_stands_in_for_a_named_bank(with_starter: Retriever) -> None:
    with pytest.raises(NotFoundError, match="typo"):
        await with_starter.retrieve(replace(REQUEST, bank="typo"))


async def test_asking_for_the_default_bank_by_name_leaves_the_starter_to_others(
    with_starter: Retriever,
) -> None:
    await with_starter.retrieve(replace(REQUEST, bank="default"))
    assert (await with_starter.retrieve(REQUEST)).bank.starter
