"""`retrieve` and `stance`: one stage alone."""

import csv
import io
import json
from collections.abc import Callable

import pytest

from claimsieve import Client, Stance
from claimsieve.types import RetrievalMethod
from support.processes import Cli, Outcome, Served
from support.samples import AUTISM, OFF_TOPIC, REFUTING, SPREADING

Remote = Callable[..., Outcome]

POSTS = f"{SPREADING}\n{OFF_TOPIC}\n"
PAIRS = f'id,post,claim\na,"{SPREADING}",{AUTISM.claim}\nb,"{REFUTING}",{AUTISM.claim}\n'


def test_retrieve_ranks_with_no_cut_off(remote: Remote) -> None:
    near, far = remote("retrieve", "--top-k", 2, stdin=POSTS).lines
    assert (near["id"], near["matches"][0]["id"], near["matches"][0]["claim"]) == (
        "1",
        AUTISM.id,
        AUTISM.claim,
    )
    assert len(near["matches"]) == len(far["matches"]) == 2


def test_retrieve_uses_the_chosen_method(remote: Remote, client: Client) -> None:
    [line] = remote("retrieve", SPREADING, "--method", "tfidf").lines
    [ranking] = client.rank([SPREADING], retrieval_method=RetrievalMethod.TFIDF)
    assert [match["relevance"] for match in line["matches"]] == [match.relevance for match in ranking.matches]


def test_retrieve_writes_csv(remote: Remote) -> None:
    [row] = csv.DictReader(io.StringIO(remote("retrieve", SPREADING, "--format", "csv").stdout))
    assert row["match_1_id"] == AUTISM.id


def test_stance_judges_each_pair(remote: Remote) -> None:
    lines = remote("stance", stdin=PAIRS).lines
    assert [(line["id"], line["stance"]) for line in lines] == [("a", "agree"), ("b", "disagree")]
    assert set(lines[0]["probabilities"]) == set(Stance)


def test_stance_writes_csv(remote: Remote) -> None:
    row, _ = csv.DictReader(io.StringIO(remote("stance", "--format", "csv", stdin=PAIRS).stdout))
    assert (row["stance"], float(row["agree"]) > 0.5) == ("agree", True)


def test_a_pair_with_no_claim_keeps_its_place(remote: Remote) -> None:
    rows = [{"post": SPREADING, "claim": ""}, {"post": SPREADING, "claim": AUTISM.claim}]
    bad, good = remote("stance", stdin="\n".join(map(json.dumps, rows)), status=1).lines
    assert (bad["line"], "claim" in bad["error"], good["stance"]) == (1, True, "agree")


@pytest.mark.parametrize(
    ("command", "stdin"), [("retrieve", POSTS), ("stance", PAIRS)], ids=["retrieve", "stance"]
)
def test_a_stage_writes_a_table(remote: Remote, command: str, stdin: str) -> None:
    assert AUTISM.claim in remote(command, "--format", "table", stdin=stdin).stdout


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [(["retrieve"], POSTS), (["stance", "--model", "fnc"], PAIRS)],
    ids=["retrieve", "stance"],
)
def test_a_stage_answers_alone_as_it_does_through_a_server(
    remote: Remote, server: Served, arguments: list[str], stdin: str
) -> None:
    assert Cli(server.home)(*arguments, stdin=stdin).lines == remote(*arguments, stdin=stdin).lines
