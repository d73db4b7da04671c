import csv
import gzip
import io
import json
import os
import pty
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import openpyxl
import pytest

from claimsieve import limits
from support.processes import PATIENCE, ROOT, Cli, Outcome, Served, ending
from support.samples import AUTISM, LINK_ONLY, OFF_TOPIC, REFUTING, SPREADING

Remote = Callable[..., Outcome]

ROWS = [{"key": "007", "words": SPREADING}, {"key": "b", "words": REFUTING}]


def write_posts(path: Path) -> None:
    table = [list(ROWS[0]), *(list(row.values()) for row in ROWS)]
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in table:
            book.active.append(row)
        book.save(path)
        return
    kind, text = path.suffixes[0], io.StringIO()
    if kind in (".csv", ".tsv"):
        csv.writer(text, delimiter="," if kind == ".csv" else "\t").writerows(table)
    else:
        text.write(json.dumps(ROWS) if kind == ".json" else "\n".join(map(json.dumps, ROWS)))
    data = text.getvalue().encode()
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)


def verdicts(outcome: Outcome) -> list[tuple[str, str | None]]:
    return [(line["id"], line.get("verdict")) for line in outcome.lines]


def on_a_terminal(cli: Cli, stream: str, *arguments: object) -> tuple[str, str]:
    """What a terminal on `stream` shows, and what goes to the other stream."""
    screen, terminal = pty.openpty()
    shown = b""
    with ending(
        cli.with_variables(TERM="xterm", COLUMNS=160).start(*arguments, **{stream: terminal})
    ) as process:
        os.close(terminal)
        # Linux reports the end of a terminal as an error.
        with os.fdopen(screen, "rb", buffering=0) as reader, suppress(OSError):
            while chunk := reader.read(4096):
                shown += chunk
        other = "".join(filter(None, process.communicate(timeout=PATIENCE)))
    return shown.decode(), other


def test_the_demo_classifies_its_posts_against_the_starter_bank_and_says_so(cli: Cli) -> None:
    outcome = cli("classify", "--input", ROOT / "examples/posts.csv", "--format", "table")
    assert "starter bank" in outcome.stderr
    for word in ("spreads", "refutes", "no_match", "not_assessed", "Evidence", "Correction"):
        assert word in outcome.stdout


def test_a_json_line_holds_the_documented_keys(remote: Remote) -> None:
    [line] = remote("classify", SPREADING, "--format", "jsonl").lines
    assert (line["id"], line["verdict"], type(line["score"])) == ("1", "spreads", float)
    match = line["matches"][0]
    assert (match["id"], match["claim"], match["stance"]) == (AUTISM.id, AUTISM.claim, "agree")
    assert 0 < match["relevance"] <= 1


def test_csv_has_one_row_a_post(remote: Remote) -> None:
    output = remote("classify", SPREADING, OFF_TOPIC, LINK_ONLY, "--format", "csv").stdout
    rows = [
        (row["id"], row["verdict"], row["match_id"], row["reason"])
        for row in csv.DictReader(io.StringIO(output))
    ]
    assert rows == [
        ("1", "spreads", AUTISM.id, ""),
        ("2", "no_match", "", ""),
        ("3", "not_assessed", "", "no_text"),
    ]


def test_a_terminal_gets_a_table(cli: Cli, server: Served) -> None:
    shown, _ = on_a_terminal(cli, "stdout", "classify", SPREADING, "--server", server.address)
    assert "spreads" in shown
    assert '"verdict"' not in shown


def test_the_progress_bar_stays_out_of_the_results(cli: Cli, server: Served, tmp_path: Path) -> None:
    (tmp_path / "posts.txt").write_text(f"{SPREADING}\n{REFUTING}\n")
    arguments = ("classify", "--input", tmp_path / "posts.txt", "--server", server.address)
    shown, results = on_a_terminal(cli, "stderr", *arguments)
    assert "2 rows" in shown
    assert [json.loads(line)["verdict"] for line in results.splitlines()] == ["spreads", "refutes"]


def test_a_table_shows_a_posts_markup_and_escapes_as_harmless_text(remote: Remote) -> None:
    table = remote("classify", "[/bold] hello \x1b[2J there", "--format", "table").stdout
    assert "[/bold]" in table
    assert "\x1b" not in table


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".json", ".xlsx", ".csv.gz"])
def test_every_kind_of_file_is_read_by_its_named_columns(remote: Remote, tmp_path: Path, suffix: str) -> None:
    write_posts(path := tmp_path / f"posts{suffix}")
    outcome = remote("classify", "--input", path, "--text-column", "words", "--id-column", "key")
    assert verdicts(outcome) == [("007", "spreads"), ("b", "refutes")]


def test_plain_lines_come_from_standard_input(remote: Remote) -> None:
    assert verdicts(remote("classify", stdin=f"{SPREADING}\n{REFUTING}\n")) == [
        ("1", "spreads"),
        ("2", "refutes"),
    ]


def test_a_row_is_answered_while_its_pipe_is_still_open(cli: Cli, server: Served) -> None:
    with ending(cli.start("classify", "--server", server.address)) as process:
        print(json.dumps({"text": SPREADING}), file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["verdict"] == "spreads"


def test_many_rows_come_out_in_the_order_that_they_went_in(remote: Remote) -> None:
    posts = [LINK_ONLY if number % 250 else SPREADING for number in range(2_000)]
    outcome = remote("classify", stdin="\n".join(posts))
    assert verdicts(outcome) == [
        (str(number), "spreads" if post == SPREADING else "not_assessed")
        for number, post in enumerate(posts, 1)
    ]


def test_a_bad_row_keeps_its_place_and_sets_the_exit_status(remote: Remote) -> None:
    oversized = json.dumps({"id": "big", "text": "x" * (limits.POST_CHARS + 1)})
    rows = [
        json.dumps({"id": "a", "text": SPREADING}),
        '{"id": "cut',
        oversized,
        json.dumps({"text": REFUTING}),
    ]
    outcome = remote("classify", stdin="\n".join(rows), status=1)
    assert [line.get("verdict") or line["line"] for line in outcome.lines] == ["spreads", 2, 3, "refutes"]
    assert "line 2: " in outcome.stderr
    assert "line 3: post.text" in outcome.stderr


def test_a_bad_row_keeps_its_place_in_csv_too(remote: Remote) -> None:
    rows = [json.dumps({"text": SPREADING}), "{", json.dumps({"text": REFUTING})]
    output = remote("classify", "--format", "csv", stdin="\n".join(rows), status=1).stdout
    found = [(row["verdict"], bool(row["error"])) for row in csv.DictReader(io.StringIO(output))]
    assert found == [("spreads", False), ("", True), ("refutes", False)]


def test_a_row_with_no_text_is_not_assessed_and_is_no_error(remote: Remote) -> None:
    assert verdicts(remote("classify", stdin="id,text\npicture,\n")) == [("picture", "not_assessed")]


def test_a_wrong_column_is_answered_with_the_files_columns(cli: Cli, tmp_path: Path) -> None:
    write_posts(path := tmp_path / "posts.csv")
    outcome = cli("classify", "--input", path, "--text-column", "typo", status=2)
    assert ("words" in outcome.stderr, outcome.stdout) == (True, "")


def test_a_missing_file_is_an_error(cli: Cli, tmp_path: Path) -> None:
    assert "absent.csv" in cli("classify", "--input", tmp_path / "absent.csv", status=2).stderr


def test_flags_reach_the_server(remote: Remote) -> None:
    flags = ("--tag", "space", "--entry", "moon", "--entry", "bats", "--threshold", 0.75)
    [line] = remote("classify", SPREADING, *flags).lines
    assert (line["verdict"], line["bank"]["size"], line["threshold"]) == ("no_match", 1, 0.75)


def test_a_server_that_is_down_is_an_error_with_no_results(cli: Cli, dead_address: str) -> None:
    outcome = cli("classify", SPREADING, "--server", dead_address, status=2)
    assert (dead_address in outcome.stderr, outcome.stdout) == (True, "")


def test_a_bank_file_is_used_alone_and_changes_no_stored_bank(cli: Cli, tmp_path: Path) -> None:
    (tmp_path / "bank.csv").write_text("mis\nThe Earth is flat.\n")
    cli("bank", "add", AUTISM.claim)
    outcome = cli(
        "classify", "The Earth is flat.", SPREADING, "--bank", tmp_path / "bank.csv", "--claim-column", "mis"
    )
    assert verdicts(outcome) == [("1", "spreads"), ("2", "no_match")]
    assert [line["claim"] for line in cli("bank", "list").lines] == [AUTISM.claim]


def test_a_bank_file_cannot_go_to_a_server(remote: Remote, tmp_path: Path) -> None:
    (tmp_path / "bank.csv").write_text("claim\nThe Earth is flat.\n")
    assert "bank import" in remote("classify", SPREADING, "--bank", tmp_path / "bank.csv", status=2).stderr


def test_a_bad_setting_is_named(cli: Cli) -> None:
    outcome = cli.with_variables(CLAIMSIEVE_THREADS="many")("classify", SPREADING, status=2)
    assert "CLAIMSIEVE_THREADS" in outcome.stderr
