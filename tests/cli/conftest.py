from collections.abc import Callable

import pytest

from support.processes import Cli, Outcome, Served


@pytest.fixture
def remote(cli: Cli, server: Served) -> Callable[..., Outcome]:
    """The command with --server, which is much quicker than loading the models each time."""
    return lambda *arguments, **options: cli(*arguments, "--server", server.address, **options)
