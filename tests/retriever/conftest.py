from collections.abc import Callable, Sequence

import pytest

from claimsieve.models.embedder import Embedder
from claimsieve.models.runtime import Model
from claimsieve.types import Entry
from claimsieve_retriever.catalog import FixedBank
from claimsieve_retriever.claim_vectors import ClaimVectors
from claimsieve_retriever.retriever import Retriever
from claimsieve_retriever.settings import RetrieverSettings


@pytest.fixture(scope="session")
def embedder(load_model: Callable[..., Model]) -> Embedder:
    """The default one, whichever that is."""
    return Embedder(load_model(RetrieverSettings().chosen_embedder()))


@pytest.fixture(scope="session")
def vectors(embedder: Embedder, tmp_path_factory: pytest.TempPathFactory) -> ClaimVectors:
    return ClaimVectors(embedder, tmp_path_factory.mktemp("vectors"))


@pytest.fixture(scope="session")
def retriever_of(embedder: Embedder, vectors: ClaimVectors) -> Callable[[Sequence[Entry]], Retriever]:
    return lambda entries: Retriever(embedder, FixedBank("test", entries, vectors))
