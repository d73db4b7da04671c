from collections.abc import Iterator

import pytest

from support.processes import Cli, Served


@pytest.fixture(scope="module")
def console(server: Served, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Served]:
    """Against the shared server, on a bank of its own."""
    user = Cli(tmp_path_factory.mktemp("console"))
    with user.serving("--server", server.address, "--bank-name", "console", command="console") as served:
        yield served
