import re
import sys

import grpc
import httpx
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from claimsieve import Client
from support.processes import PATIENCE
from support.samples import OFF_TOPIC, SPREADING

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers need Linux")

PORTS = ("--http-port", 0, "--metrics-port", 0, "--health-port", 0)


def is_serving(address: str, name: str) -> bool:
    with grpc.insecure_channel(address) as channel:
        answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=name))
    return answer.status == answer.SERVING


@pytest.mark.parametrize("shared_stance", [False, True])
def test_workers_answer_on_every_port_and_no_other_server_can_join(cli, shared_stance):
    cli = cli.with_variables(CLAIMSIEVE_SHARED_STANCE=shared_stance)
    with cli.serving("--workers", 2, *PORTS) as served, Client(served.address, timeout=PATIENCE) as client:
        at = dict(re.findall(r"(HTTP|Metrics|Health).* on (\S+)", "".join(served.log)))
        assert client.classify(SPREADING).verdict == "spreads"
        with httpx.Client(trust_env=False, timeout=PATIENCE, headers={"connection": "close"}) as web:
            for _ in range(8):
                assert web.post(f"{at['HTTP']}/v1/classify", json={"post": {"text": OFF_TOPIC}}).is_success
            metrics = web.get(at["Metrics"]).text
        assert sum(map(float, re.findall(r"^claimsieve_verdicts_total.* (\S+)$", metrics, re.M))) == 9
        assert set(re.findall(r'worker="(\w+)"', metrics)) == {"0", "1", *["stance"] * shared_stance}
        assert all(
            is_serving(at["Health"], name) for name in ("", "liveness", "claimsieve.v1.GatewayService")
        )
        port = served.address.rpartition(":")[2]
        assert "in use" in cli("serve", "--workers", 2, "--port", port, status=2).stderr
        served.process.terminate()
        assert served.process.wait(PATIENCE) == 0


def test_workers_end_when_their_supervisor_is_killed(cli, dead_address):
    with cli.serving(
        "gateway", "--workers", 2, "--retriever", dead_address, "--stance", dead_address
    ) as served:
        workers = psutil.Process(served.process.pid).children()
        served.process.kill()
        assert (len(workers), psutil.wait_procs(workers, 60)[1]) == (2, [])


def test_a_workers_failure_to_start_is_the_commands_error(cli):
    assert (
        "no model" in cli("serve", "stance", "--workers", 2, "--port", 0, "--model", "nope", status=2).stderr
    )
