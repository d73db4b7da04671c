import json
import re
from collections.abc import AsyncIterator

import httpx
import pytest

from claimsieve.errors import ResourceExhaustedError, UnavailableError
from claimsieve.web import for_this_machine
from claimsieve_gateway.access import Access
from claimsieve_gateway.front import Front
from claimsieve_gateway.gateway import Gateway
from claimsieve_gateway.http import http_app
from claimsieve_gateway.settings import GatewaySettings
from support.fakes import FakeRetriever, FakeStance

POST = {"id": "7", "text": "Bats are blind, you know."}


@pytest.fixture
def failures() -> list[Exception]:
    return []


@pytest.fixture
async def web(failures: list[Exception]) -> AsyncIterator[httpx.AsyncClient]:
    async def fail(_: object) -> None:
        for error in failures:
            raise error

    front = Front(Gateway(FakeRetriever(), FakeStance(before=fail)), Access(None), GatewaySettings())
    transport = httpx.ASGITransport(for_this_machine(http_app(front, Access(None))))
    async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
        yield client


async def test_a_post_is_classified_and_its_request_id_echoed(web: httpx.AsyncClient) -> None:
    body = {"post": POST | {"time": "2024-03-05T12:00:00"}, "options": {"operating_point": "precise"}}
    response = await web.post("/v1/classify", json=body, headers={"x-request-id": "abc"})
    assert [response.json()[key] for key in ("id", "verdict", "threshold")] == ["7", "spreads", 0.9]
    assert response.headers["x-request-id"] == "abc"


async def test_an_invalid_post_fails_alone_in_a_batch(web: httpx.AsyncClient) -> None:
    bad, good = (await web.post("/v1/batch-classify", json={"posts": [{"text": ""}, POST]})).json()["results"]
    assert (bad["error"]["field"], good["response"]["verdict"]) == ("posts[0].text", "spreads")


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ("{", "body"),
        ({}, "post"),
        ({"post": {"text": " "}}, "post.text"),
        ({"post": {"text": "x" * 200_001}}, "post.text"),
        ({"post": POST, "options": {"bnak": "other"}}, "options.bnak"),
        ({"post": POST, "options": {"threshold": 2}}, "options.threshold"),
    ],
)
async def test_a_bad_request_names_its_field(web: httpx.AsyncClient, body: object, field: str) -> None:
    response = await web.post("/v1/classify", content=body if isinstance(body, str) else json.dumps(body))
    assert (response.status_code, response.json()["error"]["field"]) == (400, field)


@pytest.mark.parametrize(
    ("error", "status", "retry"),
    [
        (UnavailableError("down"), 503, None),
        (ResourceExhaustedError("full", 1.2), 429, "2"),
        (KeyError("private"), 500, None),
    ],
)
async def test_a_failure_is_a_status(
    web: httpx.AsyncClient, failures: list, error, status: int, retry
) -> None:
    failures.append(error)
    response = await web.post("/v1/classify", json={"post": POST})
    assert (response.status_code, response.headers.get("retry-after")) == (status, retry)
    assert "private" not in response.text


@pytest.mark.parametrize("headers", [{"host": "other.example"}, {"origin": "https://other.example"}])
async def test_with_no_tokens_another_sites_page_is_refused(web: httpx.AsyncClient, headers: dict) -> None:
    assert (await web.post("/v1/classify", json={"post": POST}, headers=headers)).status_code == 403


async def test_openapi_describes_every_type_that_it_names(web: httpx.AsyncClient) -> None:
    response = await web.get("/openapi.json")
    named = set(re.findall(r"#/components/schemas/([\w-]+)", response.text))
    assert (
        {"ClassifyBody", "Post", "ClassifyResponse", "Failure"}
        <= named
        <= response.json()["components"]["schemas"].keys()
    )
