"""Bad requests, sent with the generated stubs as any other program would send them."""

from collections.abc import Iterator
from typing import Any

import grpc
import pytest
from google.rpc.error_details_pb2 import BadRequest
from grpc_status import rpc_status

from claimsieve import limits
from claimsieve.v1 import bank_pb2, bank_pb2_grpc, gateway_pb2, gateway_pb2_grpc
from support.processes import Served

POST = {"text": "Bats are blind."}
PAIR = {"post": "Bats are blind.", "claim": "Bats are blind."}
TOO_LONG = "x" * (limits.POST_CHARS + 1)
TOO_MANY = limits.BATCH_ITEMS + 1
TOO_MUCH = ["x" * limits.POST_CHARS] * (limits.BATCH_CHARS // limits.POST_CHARS + 1)

OVER_A_LIMIT = [
    ("Classify", {}, "post.text", limits.POST_CHARS),
    ("Classify", {"post": {"text": " \n"}}, "post.text", limits.POST_CHARS),
    ("Classify", {"post": {"text": TOO_LONG}}, "post.text", limits.POST_CHARS),
    # Past gRPC's own default limit of 4 MB, whose error would name no field.
    ("Classify", {"post": {"text": "x" * 5_000_000}}, "post.text", limits.POST_CHARS),
    ("Classify", {"post": POST | {"id": TOO_LONG}}, "post.id", limits.ID_CHARS),
    ("Classify", {"post": POST | {"context": TOO_LONG}}, "post.context", limits.POST_CHARS),
    ("Classify", {"post": POST | {"extra": [{"text": TOO_LONG}]}}, "post.extra", limits.POST_CHARS),
    ("Classify", {"post": POST | {"extra": [POST] * TOO_MANY}}, "post.extra", limits.EXTRA_TEXTS),
    ("Classify", {"post": POST, "options": {"max_matches": -1}}, "options.max_matches", limits.MATCHES),
    ("Classify", {"post": POST, "options": {"tags": ["x"] * TOO_MANY}}, "options.tags", limits.TAGS),
    ("BatchClassify", {}, "posts", limits.BATCH_ITEMS),
    ("BatchClassify", {"posts": [POST] * TOO_MANY}, "posts", limits.BATCH_ITEMS),
    ("BatchClassify", {"posts": [{"text": text} for text in TOO_MUCH]}, "posts", limits.BATCH_CHARS),
    ("Rank", {}, "texts", limits.BATCH_ITEMS),
    ("Rank", {"texts": ["Bats", ""]}, "texts[1]", limits.POST_CHARS),
    ("Rank", {"texts": TOO_MUCH}, "texts", limits.BATCH_CHARS),
    ("Rank", {"texts": ["Bats"], "top_k": limits.MATCHES + 1}, "top_k", limits.MATCHES),
    ("ScoreStance", {}, "pairs", limits.BATCH_ITEMS),
    ("ScoreStance", {"pairs": [PAIR, PAIR | {"post": ""}]}, "pairs[1].post", limits.POST_CHARS),
    ("ScoreStance", {"pairs": [PAIR | {"claim": "x" * 2_001}]}, "pairs[0].claim", 2_000),
]
MALFORMED = [
    ({"post": POST | {"time": {"seconds": 2**40}}}, "post.time", "years 2 to 9998"),
    ({"post": POST, "options": {"retrieval_method": 99}}, "options.retrieval_method", "must be from 0 to"),
    ({"post": POST, "options": {"threshold": 0}}, "options.threshold", "above 0 and at most 1"),
    ({"post": POST, "options": {"threshold": float("nan")}}, "options.threshold", "above 0 and at most 1"),
    ({"post": POST, "options": {"threshold": 0.5, "operating_point": 1}}, "options.threshold", "combined"),
    ({"post": POST, "options": {"bank": "two words"}}, "bank", "1 to 64"),
    ({"post": POST, "options": {"stance_model": "unknown"}}, "stance_model", "nli"),
]


@pytest.fixture(scope="module", params=["one process", "three processes"])
def channel(request: pytest.FixtureRequest) -> Iterator[grpc.Channel]:
    apart = request.param == "three processes"
    gateway: Served = (
        request.getfixturevalue("cluster").gateway if apart else request.getfixturevalue("server")
    )
    with grpc.insecure_channel(gateway.address) as channel:
        yield channel


def refusal(call: Any, request: object) -> tuple[str, str]:
    """The field and the message of the INVALID_ARGUMENT that the call must end with."""
    with pytest.raises(grpc.RpcError) as raised:
        call(request)
    assert raised.value.code() is grpc.StatusCode.INVALID_ARGUMENT
    details = BadRequest()
    rpc_status.from_call(raised.value).details[0].Unpack(details)
    [violation] = details.field_violations
    assert raised.value.details().startswith(f"{violation.field}: ")
    return violation.field, raised.value.details()


@pytest.mark.parametrize(
    ("method", "values", "field", "limit"), OVER_A_LIMIT, ids=[f"{row[0]} {row[2]}" for row in OVER_A_LIMIT]
)
def test_an_empty_or_oversized_request_names_the_field_and_the_limit(
    channel: grpc.Channel, method: str, values: dict[str, Any], field: str, limit: int
) -> None:
    call = getattr(gateway_pb2_grpc.GatewayServiceStub(channel), method)
    named, message = refusal(call, getattr(gateway_pb2, f"{method}Request")(**values))
    assert named == field
    assert f"{limit:,}" in message


@pytest.mark.parametrize(("values", "field", "hint"), MALFORMED, ids=[row[1] for row in MALFORMED])
def test_a_malformed_value_names_the_field_and_what_is_allowed(
    channel: grpc.Channel, values: dict[str, Any], field: str, hint: str
) -> None:
    call = gateway_pb2_grpc.GatewayServiceStub(channel).Classify
    named, message = refusal(call, gateway_pb2.ClassifyRequest(**values))
    assert named == field
    assert hint in message


@pytest.mark.parametrize("data", [b"\xff\xff\xff", b"\n\x04\x12\x02\xc3\x28"], ids=["no message", "no UTF-8"])
def test_bytes_that_are_no_request_are_an_invalid_argument(channel: grpc.Channel, data: bytes) -> None:
    _, message = refusal(channel.unary_unary("/claimsieve.v1.GatewayService/Classify"), data)
    assert "claimsieve.v1.ClassifyRequest" in message


@pytest.mark.parametrize(
    ("entry", "field", "hint"),
    [
        ({}, "entry.claim", "2,000"),
        ({"claim": "x" * 2_001}, "entry.claim", "2,000"),
        ({"claim": "Bats are blind.", "false_from": "yesterday"}, "entry.false_from", "YYYY-MM-DD"),
    ],
    ids=["empty", "oversized", "malformed"],
)
def test_a_bad_entry_names_the_field(
    channel: grpc.Channel, bank_name: str, entry: dict[str, str], field: str, hint: str
) -> None:
    call = bank_pb2_grpc.BankServiceStub(channel).CreateEntry
    named, message = refusal(call, bank_pb2.CreateEntryRequest(bank=bank_name, entry=entry))
    assert named == field
    assert hint in message


def test_a_post_right_at_the_limit_is_accepted(channel: grpc.Channel) -> None:
    request = gateway_pb2.ClassifyRequest(post={"text": "Lovely café by the river.".ljust(limits.POST_CHARS)})
    response = gateway_pb2_grpc.GatewayServiceStub(channel).Classify(request)
    assert response.verdict == gateway_pb2.VERDICT_NO_MATCH
