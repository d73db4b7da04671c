import stat
from pathlib import Path

import pytest

from support.processes import Cli
from support.samples import SPREADING


@pytest.mark.parametrize(
    ("service", "needs"),
    [((), "tokens"), (("gateway",), "tokens"), (("retriever",), "mutual TLS"), (("stance",), "mutual TLS")],
)
def test_no_service_listens_beyond_loopback_without_credentials(cli: Cli, service: tuple, needs: str) -> None:
    assert f"needs {needs}" in cli("serve", *service, "--host", "0.0.0.0", "--port", 0, status=2).stderr


def test_tokens_are_not_taken_in_the_clear_beyond_loopback(cli: Cli, tmp_path: Path) -> None:
    cli("token", "one", "--file", tmp_path / "tokens.toml")
    arguments = ("gateway", "--host", "0.0.0.0", "--port", 0, "--tokens-file", tmp_path / "tokens.toml")
    assert "needs TLS" in cli("serve", *arguments, status=2).stderr


def test_a_file_that_is_no_certificate_is_named(cli: Cli) -> None:
    bad = cli.with_variables(CLAIMSIEVE_TLS_CERT=__file__, CLAIMSIEVE_TLS_KEY=__file__)
    assert "not a PEM certificate" in bad("serve", "gateway", "--port", 0, status=2).stderr


def test_a_made_token_works_and_a_file_is_slowed_to_its_rate(cli: Cli, cluster, tmp_path: Path) -> None:
    file = tmp_path / "tokens.toml"
    cli("token", "first", "--file", file)
    token = cli("token", 'the "second"', "--file", file, "--posts-per-second", 100).stdout.strip()
    assert token not in file.read_text()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    inner = ("--retriever", cluster.retriever.address, "--stance", cluster.stance.address)
    with cli.serving("gateway", *inner, "--tokens-file", file) as gateway:
        assert "CLAIMSIEVE_TOKEN" in cli("classify", SPREADING, "--server", gateway.address, status=2).stderr
        known = cli.with_variables(CLAIMSIEVE_TOKEN=token)
        outcome = known("classify", "--server", gateway.address, "--backfill", stdin=f"{SPREADING}\n" * 300)
    assert [line["verdict"] for line in outcome.lines] == ["spreads"] * 300


def test_a_names_new_token_keeps_its_terms(cli: Cli, tmp_path: Path) -> None:
    cli("token", "one", "--file", tmp_path / "tokens.toml", "--role", "edit", "--posts-per-second", 5)
    assert (
        "edit on default, with 5 posts a second"
        in cli("token", "one", "--file", tmp_path / "tokens.toml").stderr
    )
