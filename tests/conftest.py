"""Real models and real servers, started once a run.

Models are prepared in the user's normal cache, so only the first run pays for that. Everything else is
written to temporary folders.
"""

import asyncio
import os
import socket
import uuid
from collections.abc import AsyncIterator, Callable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import hypothesis
import pytest

from claimsieve import AsyncClient, Client, calls
from support.postgres import Postgres, running_postgres
from support.processes import PATIENCE, Cli, Cluster, Served
from support.samples import BANK

if TYPE_CHECKING:
    from claimsieve.models.runtime import Model
    from claimsieve_retriever.bank.editor import BankEditor
    from claimsieve_retriever.bank.store import BankStore

hypothesis.settings.register_profile("repeatable", derandomize=True, deadline=None)
hypothesis.settings.load_profile("repeatable")


@pytest.fixture(scope="session", autouse=True)
def _own_settings(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """Keeps the user's data and settings out. Only the CPU's answers can be compared exactly."""
    with pytest.MonkeyPatch.context() as patch:
        for name in os.environ.keys() - {"CLAIMSIEVE_MODEL_CACHE"}:
            if name.startswith("CLAIMSIEVE_"):
                patch.delenv(name)
        patch.setenv("CLAIMSIEVE_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("CLAIMSIEVE_DEVICE", "cpu")
        yield


@pytest.fixture
def cli(tmp_path: Path) -> Cli:
    """The command, for a user who has stored nothing yet."""
    return Cli(tmp_path / "home")


@pytest.fixture(scope="session")
def load_model() -> Callable[..., "Model"]:
    """Loads a built-in model by name, and optionally precision."""
    from claimsieve.models import recipe
    from claimsieve.models.prepare import load
    from claimsieve.settings import Precision, Settings

    @cache
    def load_model(name: str, precision: str = "int8") -> "Model":
        settings = Settings(precision=Precision(precision))
        return load(recipe.find(name, settings.home), settings)

    return load_model


def _with_sample_bank(home: Path) -> Cli:
    from claimsieve_retriever.bank.editor import BankEditor
    from claimsieve_retriever.bank.store import BankStore

    asyncio.run(BankEditor(BankStore(home)).import_entries(calls.ImportEntriesRequest(BANK)))
    return Cli(home)


@pytest.fixture(scope="session")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Served]:
    """All three services in one process. Tests leave its default bank alone, and edit `bank_name`."""
    with _with_sample_bank(tmp_path_factory.mktemp("server")).serving() as served:
        yield served


@pytest.fixture(scope="session")
def cluster(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Cluster]:
    """A process for each service, over a bank like `server`'s."""
    stateless = Cli(tmp_path_factory.mktemp("stateless"))
    with (
        _with_sample_bank(tmp_path_factory.mktemp("retriever")).serving("retriever") as retriever,
        stateless.serving("stance") as stance,
        stateless.serving("gateway", "--retriever", retriever.address, "--stance", stance.address) as gateway,
    ):
        yield Cluster(gateway, retriever, stance)


@pytest.fixture(scope="session")
def postgres() -> Iterator[Postgres]:
    with running_postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def new_store(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Callable[..., "BankStore"]]:
    """Opens the test's database again and again; under another name, an empty one."""
    from claimsieve_retriever.bank.store import BankStore

    server = request.getfixturevalue("postgres") if request.param == "postgresql" else None
    url_of = cache(lambda _: server.new_database() if server else "")
    stores = []

    def new_store(name: str = "home") -> BankStore:
        stores.append(BankStore(tmp_path / name, url_of(name)))
        return stores[-1]

    yield new_store
    for store in stores:
        store.database.engine.dispose()


@pytest.fixture
def editor(new_store: Callable[..., "BankStore"]) -> "BankEditor":
    from claimsieve_retriever.bank.editor import BankEditor

    return BankEditor(new_store())


@pytest.fixture
def client(server: Served) -> Iterator[Client]:
    with Client(server.address, timeout=PATIENCE) as client:
        yield client


@pytest.fixture
async def async_client(server: Served) -> AsyncIterator[AsyncClient]:
    async with AsyncClient(server.address, timeout=PATIENCE) as client:
        yield client


@pytest.fixture
def bank_name() -> str:
    """A bank that no other test uses."""
    return f"bank-{uuid.uuid4().hex}"


@pytest.fixture
def dead_address() -> Iterator[str]:
    """Refuses connections. The port is held, so that nothing else can come to listen on it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"
