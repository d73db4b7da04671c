"""The cpu overlay's containers as local processes: two of each service, with TLS, tokens and PostgreSQL."""

import asyncio
import json
import re
import ssl
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path

import grpc
import httpx
import pytest
import yaml
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc

from claimsieve import AsyncClient, Client, Credentials, Verdict, caller, calls
from claimsieve.errors import UnavailableError
from claimsieve.rpc.remote import Connection
from claimsieve.rpc.settings import ServerSettings
from claimsieve_gateway.settings import GatewaySettings
from claimsieve_retriever.settings import RetrieverSettings
from claimsieve_stance.settings import StanceSettings
from support.banks import import_all
from support.manifests import K8S, SERVICES, Fleet, rendered, running_fleet
from support.processes import ROOT
from support.programs import program
from support.samples import BANK, OFF_TOPIC, SPREADING

MONITORING = ROOT / "deploy/monitoring"
PRIVATE = f"{SPREADING} Ask Zebediah."


class Collector(trace_service_pb2_grpc.TraceServiceServicer):
    def __init__(self) -> None:
        self.received = []

    def Export(self, request, context):
        self.received += request.resource_spans
        return trace_service_pb2.ExportTraceServiceResponse()

    def services_in(self, trace_id: str) -> set[str]:
        return {
            attribute.value.string_value
            for batch in list(self.received)
            for attribute in batch.resource.attributes
            if attribute.key == "service.name"
            and any(span.trace_id.hex() == trace_id for scope in batch.scope_spans for span in scope.spans)
        }


@pytest.fixture(scope="module")
def collector() -> Iterator[Collector]:
    server, collector = grpc.server(ThreadPoolExecutor(2)), Collector()
    trace_service_pb2_grpc.add_TraceServiceServicer_to_server(collector, server)
    collector.url = f"http://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    yield collector
    server.stop(None)


@pytest.fixture(scope="module")
def fleet(tmp_path_factory: pytest.TempPathFactory, postgres, collector: Collector) -> Iterator[Fleet]:
    async def prime(fleet: Fleet) -> None:
        async with AsyncClient(fleet.address, credentials=fleet.credentials()) as client:
            await import_all(client.bank, *BANK)
            caller.current.set(caller.Caller(request_id="primer"))
            await client.classify(PRIVATE, min_revision=1)

    variables = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": collector.url,
        "OTEL_BSP_SCHEDULE_DELAY": "100",
        "CLAIMSIEVE_DRAIN_SECONDS": "1",
    }
    with running_fleet(tmp_path_factory.mktemp("fleet"), postgres.new_database(), **variables) as fleet:
        asyncio.run(prime(fleet))
        yield fleet


def metrics_of(fleet: Fleet) -> str:
    return "".join(
        httpx.get(f"http://{pod.port('metrics')}/metrics", trust_env=False).text for pod in fleet.all
    )


def traced(fleet: Fleet, collector: Collector) -> set[str]:
    [trace_id] = {
        line["trace_id"] for pod in fleet.all for line in pod.log if line.get("request_id") == "primer"
    }
    give_up = time.monotonic() + 60
    while len(collector.services_in(trace_id)) < len(SERVICES) and time.monotonic() < give_up:
        time.sleep(0.1)
    return collector.services_in(trace_id)


@pytest.mark.parametrize("overlay", ["cpu", "gpu"])
def test_the_manifests_set_only_variables_that_are_read(overlay: str) -> None:
    kinds = (ServerSettings, GatewaySettings, RetrieverSettings, StanceSettings)
    read = {name.upper() for kind in kinds for name in kind.model_fields} | {
        "HOST",
        "TLS_CA",
        "CLIENT_CERT",
        "CLIENT_KEY",
    }
    assert set(re.findall(r"CLAIMSIEVE_(\w+)", repr(rendered(K8S / "overlays" / overlay)))) <= read


def test_every_probe_passes(fleet: Fleet) -> None:
    assert all(
        pod.probe(f"{kind}Probe") for pod in fleet.all for kind in ("startup", "readiness", "liveness")
    )


def test_https_gives_the_answer_that_grpc_does(fleet: Fleet) -> None:
    credentials = fleet.credentials()
    with httpx.Client(verify=ssl.create_default_context(cafile=credentials.ca), trust_env=False) as web:
        answer = web.post(
            f"https://{fleet.of('gateway')[0].port('https')}/v1/classify",
            json={"post": {"text": SPREADING}, "options": {"min_revision": 1}},
            headers=dict(credentials.headers()),
            extensions={"sni_hostname": "claimsieve-gateway"},
        ).json()
    with Client(fleet.address, credentials=credentials) as client:
        assert (answer["verdict"], answer["score"]) == ("spreads", client.classify(SPREADING).score)


@pytest.mark.parametrize("name", [None, "inner", "gateway"])
async def test_an_inner_service_takes_only_the_gateways_client_certificate(
    fleet: Fleet, name: str | None
) -> None:
    async def list_banks(name: str | None) -> calls.ListBanksResponse:
        credentials = Credentials(ca=fleet.secrets / "inner-ca.crt", server_name="claimsieve-retriever")
        if name:
            credentials = replace(
                credentials, cert=fleet.secrets / f"{name}.crt", key=fleet.secrets / f"{name}.key"
            )
        async with aclosing(
            Connection(fleet.of("retriever")[0].port("grpc"), retries=0, credentials=credentials)
        ) as link:
            return await link.service(calls.BankService).list_banks(calls.ListBanksRequest())

    assert (await list_banks("client")).banks
    with pytest.raises(UnavailableError):
        await list_banks(name)


def test_one_request_id_and_one_trace_run_through_the_three_services(
    fleet: Fleet, collector: Collector
) -> None:
    assert traced(fleet, collector) == {f"claimsieve-{service}" for service in SERVICES}
    logged = {
        (line["method"], line["caller"])
        for pod in fleet.all
        for line in pod.log
        if line.get("request_id") == "primer"
    }
    assert logged == {(method, "admin") for method in ("Classify", "Retrieve", "Score")}


def test_no_post_or_token_is_in_logs_metrics_or_traces(fleet: Fleet, collector: Collector) -> None:
    traced(fleet, collector)
    seen = repr(([pod.log for pod in fleet.all], metrics_of(fleet), collector.received))
    assert "Zebediah" not in seen
    assert fleet.credentials().token not in seen


def test_alerts_and_the_dashboard_use_metrics_that_exist(fleet: Fleet) -> None:
    text = "".join((MONITORING / name).read_text() for name in ("alerts.yaml", "dashboard.json"))
    assert set(re.findall(r"(?:claimsieve|process)_\w+", text)) <= set(
        re.findall(r"^\w+", metrics_of(fleet), re.M)
    )


def test_promtool_passes_the_alerts_and_the_dashboards_queries(tmp_path: Path) -> None:
    panels = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
    rules = [
        {"record": f"panel{item['id']}", "expr": item["targets"][0]["expr"].replace("$__rate_interval", "5m")}
        for item in panels
    ]
    (tmp_path / "panels.yaml").write_text(json.dumps({"groups": [{"name": "panels", "rules": rules}]}))
    for arguments in (
        ("check", "rules", "alerts.yaml", tmp_path / "panels.yaml"),
        ("test", "rules", "alerts-test.yaml"),
    ):
        done = subprocess.run(
            [program("promtool"), *arguments], cwd=MONITORING, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr


def test_every_alert_is_in_the_runbook() -> None:
    [group] = yaml.safe_load((MONITORING / "alerts.yaml").read_text())["groups"]
    assert re.findall(r"^## (Claimsieve\w+)", (ROOT / "docs/runbook.md").read_text(), re.M) == [
        rule["alert"] for rule in group["rules"]
    ]


def test_the_load_test_job_runs(fleet: Fleet) -> None:
    job = fleet.add("Job", "claimsieve-load-test")
    [step] = json.loads(job.run(job.spec["containers"][0], SECONDS="0.5"))["steps"]
    assert step["answered"] == step["sent"] > 0


async def test_no_call_fails_while_a_replica_of_each_service_is_stopped(fleet: Fleet) -> None:
    leaving = [fleet.of(service)[0] for service in SERVICES]
    async with AsyncClient(fleet.address, credentials=fleet.credentials()) as client:
        stopping = asyncio.gather(*(asyncio.to_thread(pod.stop) for pod in leaving))
        while not stopping.done():
            responses = await asyncio.gather(*(client.classify(SPREADING) for _ in range(4)))
            assert {response.verdict for response in responses} == {Verdict.SPREADS}
        await stopping
    for pod in leaving:
        pod.start()
    for pod in leaving:
        pod.await_probe()


def test_with_no_stance_service_even_an_off_topic_post_is_unavailable(fleet: Fleet) -> None:
    for pod in fleet.of("stance"):
        pod.kill()
    with (
        Client(fleet.address, credentials=fleet.credentials(), retries=0) as client,
        pytest.raises(UnavailableError),
    ):
        client.classify(OFF_TOPIC)
    for pod in fleet.of("stance"):
        pod.start()
        pod.await_probe("livenessProbe")
        pod.await_probe()
