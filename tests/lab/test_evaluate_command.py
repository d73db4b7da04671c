import json
import subprocess
import sys

import pytest

from support.samples import AUTISM, REFUTING, SPREADING


@pytest.fixture
def pairs(tmp_path):
    rows = [
        {"post": post, "claim": AUTISM.claim, "stance": stance}
        for post, stance in ((SPREADING, "agree"), (REFUTING, "disagree"))
    ]
    (tmp_path / "pairs.json").write_text(json.dumps(rows))
    return tmp_path / "pairs.json"


def test_stance_saves_what_it_prints_and_a_report(cli, server, pairs, tmp_path):
    saved, page = tmp_path / "figures.json", tmp_path / "report.html"
    printed = cli(
        "evaluate", "stance", "-i", pairs, "--server", server.address, "--json", saved, "--report", page
    ).stdout
    found = json.loads(printed)
    assert found["metrics"]["accuracy"]["value"] == 1
    assert saved.read_text() == printed
    assert found["models"]["stance"] in page.read_text(encoding="utf-8")


def test_pipeline_uses_a_servers_bank(cli, server, pairs):
    found = json.loads(cli("evaluate", "pipeline", "-i", pairs, "--server", server.address).stdout)
    assert [found["metrics"][name]["count"] for name in ("spreaders_caught", "debunkers_accused")] == [1, 0]


def test_retrieval_reads_the_checkthat_layout(cli, tmp_path):
    claims, posts, qrels = tmp_path / "claims.tsv", tmp_path / "tweets.tsv", tmp_path / "pairs.qrels"
    claims.write_text(
        "\tvclaim\ttitle\n0\tBats are blind.\tCan Bats See?\n1\tIt is true.\tThe Earth Is Flat\n"
    )
    posts.write_text("\ttweet_content\n5\tWake up, the Earth is flat\n")
    qrels.write_text("5\t0\t1\t1\n")
    found = json.loads(cli("evaluate", "retrieval", "-i", posts, "--qrels", qrels, "--bank", claims).stdout)
    assert found["metrics"]["map_at_5"]["value"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pipeline"], "nothing to score"),
        (["pipeline", "--everyday", "posts.txt", "--disguise"], "need labelled posts"),
        (["retrieval", "-i", "posts.tsv", "--qrels", "qrels"], "needs --bank"),
        (["stance", "-i", "pairs.csv", "--report", "nowhere/report.html"], "no folder"),
    ],
)
def test_mistakes_are_reported_before_any_work(cli, arguments, message):
    assert message in cli("evaluate", *arguments, status=2).stderr


def test_needs_nothing_from_the_train_extra():
    code = (
        "import sys;"
        "from claimsieve_lab.evaluation import banks, pipeline, report, retrieval, stance, summary;"
        "assert not {'torch', 'sklearn', 'transformers'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
