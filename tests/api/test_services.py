"""The services as processes: together, apart, and as other programs see them."""

import json
import signal
import subprocess
from dataclasses import replace
from pathlib import Path

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from claimsieve import Client, Pair
from claimsieve.errors import UnavailableError
from claimsieve.files import to_plain
from claimsieve.types import Reason, RetrievalMethod
from claimsieve.v1 import gateway_pb2, gateway_pb2_grpc
from support.processes import PATIENCE, Cli, Cluster, Served
from support.programs import program
from support.samples import AUTISM, LINK_ONLY, OFF_TOPIC, PARAGRAPHS, REFUTING, SPREADING

POSTS = [SPREADING, REFUTING, OFF_TOPIC, LINK_ONLY, "\n\n".join([*PARAGRAPHS, "🌍 The Earth is flat."])]
OFFERED = {
    "all": {"claimsieve.v1.GatewayService", "claimsieve.v1.BankService"},
    "gateway": {"claimsieve.v1.GatewayService", "claimsieve.v1.BankService"},
    "retriever": {"claimsieve.v1.RetrieverService", "claimsieve.v1.BankService"},
    "stance": {"claimsieve.v1.StanceService"},
}


@pytest.fixture
def processes(server: Served, cluster: Cluster) -> dict[str, Served]:
    return {"all": server, **vars(cluster)}


def test_three_processes_classify_as_one_does(client: Client, cluster: Cluster) -> None:
    with Client(cluster.gateway.address) as apart:
        for post in POSTS:
            assert replace(apart.classify(post), timings=None) == replace(client.classify(post), timings=None)


@pytest.mark.parametrize("method", RetrievalMethod)
def test_three_processes_rank_as_one_does(client: Client, cluster: Cluster, method: RetrievalMethod) -> None:
    with Client(cluster.gateway.address) as apart:
        assert apart.rank(POSTS, retrieval_method=method) == client.rank(POSTS, retrieval_method=method)


def test_three_processes_score_stance_as_one_does(client: Client, cluster: Cluster) -> None:
    pairs = [Pair(post, AUTISM.claim) for post in POSTS]
    with Client(cluster.gateway.address) as apart:
        assert apart.score_stance(pairs) == client.score_stance(pairs)


def test_the_command_alone_classifies_as_three_processes_do(server: Served, cluster: Cluster) -> None:
    keys = ("verdict", "score", "matches", "reason", "threshold", "bank")
    with Client(cluster.gateway.address) as apart:
        served = [to_plain(apart.classify(post)) for post in POSTS]
    printed = Cli(server.home)("classify", *POSTS).lines
    assert [[line[key] for key in keys] for line in printed] == [
        [line[key] for key in keys] for line in served
    ]


def test_the_gateway_and_the_stance_service_store_nothing(cluster: Cluster) -> None:
    with Client(cluster.gateway.address) as apart:
        apart.classify(SPREADING)
    assert [*cluster.gateway.home.iterdir(), *cluster.stance.home.iterdir()] == []


@pytest.mark.parametrize("name", OFFERED)
def test_every_service_reports_its_health(processes: dict[str, Served], name: str) -> None:
    with grpc.insecure_channel(processes[name].address) as channel:
        check = health_pb2_grpc.HealthStub(channel).Check
        statuses = {check(health_pb2.HealthCheckRequest(service=one)).status for one in ("", *OFFERED[name])}
    assert statuses == {health_pb2.HealthCheckResponse.SERVING}


@pytest.mark.parametrize("name", OFFERED)
def test_every_service_describes_itself_by_reflection(processes: dict[str, Served], name: str) -> None:
    with grpc.insecure_channel(processes[name].address) as channel:
        described = ProtoReflectionDescriptorDatabase(channel)
        assert {one for one in described.get_services() if not one.startswith("grpc.")} == OFFERED[name]
        assert {described.FindFileContainingSymbol(one).package for one in OFFERED[name]} == {"claimsieve.v1"}


@pytest.mark.parametrize("name", OFFERED)
def test_every_service_listens_on_loopback_by_default(processes: dict[str, Served], name: str) -> None:
    assert processes[name].address.startswith("127.0.0.1:")


def test_grpcurl_calls_classify_by_reflection(server: Served, client: Client) -> None:
    request = json.dumps({"post": {"text": SPREADING}})
    command = [
        program("grpcurl"),
        "-plaintext",
        "-d",
        request,
        server.address,
        "claimsieve.v1.GatewayService/Classify",
    ]
    answer = json.loads(subprocess.check_output(command, timeout=PATIENCE))
    assert (answer["verdict"], answer["matches"][0]["id"]) == ("VERDICT_SPREADS", AUTISM.id)
    assert answer["score"] == client.classify(SPREADING).score


def test_the_generated_stubs_are_a_working_client(server: Served, client: Client) -> None:
    with grpc.insecure_channel(server.address) as channel:
        request = gateway_pb2.ClassifyRequest(post=gateway_pb2.Post(text=SPREADING))
        response = gateway_pb2_grpc.GatewayServiceStub(channel).Classify(request)
    assert (response.verdict, response.matches[0].stance) == (
        gateway_pb2.VERDICT_SPREADS,
        gateway_pb2.STANCE_AGREE,
    )
    assert response.score == client.classify(SPREADING).score


@pytest.mark.parametrize("down", ["retriever", "stance"])
def test_an_inner_service_that_is_down_is_an_error_and_never_no_match(
    cli: Cli, cluster: Cluster, dead_address: str, down: str
) -> None:
    inner = {"retriever": cluster.retriever.address, "stance": cluster.stance.address, down: dead_address}
    with (
        cli.serving("gateway", "--retriever", inner["retriever"], "--stance", inner["stance"]) as gateway,
        Client(gateway.address, retries=0) as client,
        pytest.raises(UnavailableError, match=dead_address),
    ):
        client.classify(OFF_TOPIC)


def test_a_separate_retriever_never_falls_back_to_the_starter_bank(cli: Cli, cluster: Cluster) -> None:
    with (
        cli.serving("retriever") as retriever,
        cli.serving(
            "gateway", "--retriever", retriever.address, "--stance", cluster.stance.address
        ) as gateway,
        Client(gateway.address) as client,
    ):
        response = client.classify(SPREADING)
    assert (response.reason, response.bank.starter) == (Reason.EMPTY_BANK, False)


def test_a_port_in_use_is_an_error(cli: Cli, server: Served) -> None:
    outcome = cli("serve", "--port", server.address.rpartition(":")[2], status=2)
    assert f"{server.address}: the port is in use" in outcome.stderr


def test_a_server_stops_cleanly_on_sigterm(cli: Cli, cluster: Cluster) -> None:
    inner = ("--retriever", cluster.retriever.address, "--stance", cluster.stance.address)
    with cli.serving("gateway", *inner) as gateway:
        gateway.process.send_signal(signal.SIGTERM)
        assert gateway.process.wait(PATIENCE) == 0


def test_a_flag_of_another_service_is_refused(cli: Cli, tmp_path: Path) -> None:
    assert "--bank" in cli("serve", "stance", "--port", 0, "--bank", tmp_path / "bank.csv", status=2).stderr
