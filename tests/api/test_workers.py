import sys

import pytest

from claimsieve import Client
from support.processes import PATIENCE
from support.samples import SPREADING

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers need Linux")


def test_workers_answer_on_one_port_that_no_other_server_can_join(cli):
    with cli.serving("--workers", 2) as served, Client(served.address, timeout=PATIENCE) as client:
        assert client.classify(SPREADING).verdict == "spreads"
        port = served.address.rpartition(":")[2]
        assert "in use" in cli("serve", "--workers", 2, "--port", port, status=2).stderr
        served.process.terminate()
        assert served.process.wait(PATIENCE) == 0


def test_a_workers_failure_to_start_is_the_commands_error(cli):
    assert (
        "no model" in cli("serve", "stance", "--workers", 2, "--port", 0, "--model", "nope", status=2).stderr
    )
