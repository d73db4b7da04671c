import io
import json
from dataclasses import replace
from datetime import date

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claimsieve.errors import InvalidArgumentError
from claimsieve.files import WRITE_FORMATS, CsvWriter, Record, read_entries, to_plain, write_entries
from claimsieve.types import Entry, FactCheck, Severity, State

AWKWARD = Entry(
    id="007",
    claim='=HYPERLINK("x")',
    variants=("a | b", "'quoted", '["c"]'),
    correction="'-1\r\n\tof _x000D_ \x00 ",
    tags=("d, e", "@f"),
    severity=Severity.HIGH,
    state=State.DRAFT,
    false_from=date(2020, 1, 2),
    fact_checks=(FactCheck(publisher="P", date=date(2021, 3, 4)), FactCheck()),
)


def entries(path, **options):
    return [record.error or record.value for record in read_entries(path, **options)]


def test_a_flat_bank_has_lists_and_choices(save):
    path = save(
        "a.csv", 'Myth,variants,tags,severity,False From,revision\nc,"x, y|z\nw",a; b|c,HIGH,2 Jan 2020,e\n'
    )
    entry = Entry("", "c", ("x, y", "z", "w"), "", ("a", "b", "c"), Severity.HIGH, None, date(2020, 1, 2))
    assert list(read_entries(path)) == [Record(2, "1", entry)]


def test_any_of_a_bank_s_dates_settles_day_and_month(save):
    first, _ = entries(save("a.csv", "claim,false_from,false_until\na,05/03/2024,\nb,,25/03/2024\n"))
    assert first.false_from == date(2024, 3, 5)


def test_dates_in_both_orders_settle_nothing(save):
    found = entries(save("a.csv", "claim,false_from\na,05/03/2024\nb,25/03/2024\nc,03/25/2024\n"))
    assert found[0].startswith("false_from: '05/03/2024' could be")


def test_lists_written_by_pandas_are_lists(save):
    assert entries(save("a.csv", "claim,tags\nc,\"['a', 'b']\"\n")) == [Entry(claim="c", tags=("a", "b"))]


def test_a_bank_can_be_keyed_by_id(save):
    assert entries(save("a.json", '{"m1": {"text": "c", "tags": ["a"]}}')) == [Entry("m1", "c", tags=("a",))]


def test_the_claim_and_id_columns_can_be_chosen(save):
    assert entries(save("a.csv", "mid,mis\n13,c\n"), claim_column="mis", id_column="mid") == [
        Entry("13", "c")
    ]


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"claim": " "}, "claim: is empty"),
        ({"severity": "huge"}, "severity: is 'huge'; use one of low, medium, high"),
        ({"false_until": "01/02/2024"}, "false_until: '01/02/2024' could be"),
        ({"variants": '["a" "b]'}, "variants: is not a valid JSON array"),
        ({"variants": [{"a": 1}]}, "variants: holds a list or an object"),
        ({"fact_checks": "Snopes"}, "fact_checks: must be a JSON array of objects"),
        ({"fact_checks": [{"verdict": "false"}]}, "fact_checks: has the unknown key 'verdict'"),
    ],
)
def test_a_bad_field_is_named(save, fields, error):
    assert entries(save("a.jsonl", json.dumps({"claim": "c"} | fields)))[0].startswith(error)


@pytest.mark.parametrize("suffix", ["", ".gz"])
@pytest.mark.parametrize("format", WRITE_FORMATS)
def test_awkward_text_survives_every_format(tmp_path, format, suffix):
    path = tmp_path / f"bank.{format}{suffix}"
    write_entries([replace(AWKWARD, revision=3, etag="e")], path, None)
    assert entries(path) == [AWKWARD]


TEXT = st.text() | st.lists(st.sampled_from([*"'=-@\t\r\n ,;|\"[]a\\", "_x0041_", "_x0041"])).map("".join)
DAY = st.none() | st.dates()
ENTRY = st.builds(
    Entry,
    id=TEXT.filter(lambda text: not text.isspace()),
    claim=TEXT.filter(str.strip),
    variants=st.lists(TEXT, max_size=3).map(tuple),
    correction=TEXT,
    tags=st.lists(TEXT, max_size=3).map(tuple),
    severity=st.none() | st.sampled_from(Severity),
    state=st.none() | st.sampled_from(State),
    false_from=DAY,
    false_until=DAY,
    fact_checks=st.lists(st.builds(FactCheck, wording=TEXT, date=DAY), max_size=2).map(tuple),
)


@pytest.mark.parametrize("format", WRITE_FORMATS)
@settings(derandomize=True, deadline=None, max_examples=40)
@given(bank=st.lists(ENTRY, max_size=3))
def test_any_bank_reads_back_exactly(tmp_path_factory, format, bank):
    path = tmp_path_factory.getbasetemp() / f"bank.{format}"
    write_entries(bank, path, format)
    assert entries(path) == bank


def test_a_workbook_holds_no_formula(tmp_path):
    write_entries([AWKWARD], tmp_path / "bank.xlsx", None)
    assert openpyxl.load_workbook(tmp_path / "bank.xlsx").active["B2"].data_type == "s"


def test_a_failed_write_leaves_the_old_file_alone(save):
    path = save("bank.xlsx", "old")
    with pytest.raises(InvalidArgumentError, match="variants of 'x' would not fit"):
        write_entries([Entry("x", "c", ("v" * 2000,) * 20)], path, None)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_standard_output_gets_json_lines(capsys):
    write_entries([Entry("x", "café")], "-", None)
    assert capsys.readouterr().out == '{"id": "x", "claim": "café"}\n'


def test_an_unknown_extension_needs_a_format(tmp_path):
    with pytest.raises(InvalidArgumentError, match="jsonl, json, csv, tsv, xlsx"):
        write_entries([], tmp_path / "bank.txt", None)


def test_csv_guards_text_but_not_numbers():
    stream = io.StringIO()
    CsvWriter(stream, ["a", "b", "c", "d", "e"]).write({"a": "-1", "b": -1, "c": "@x", "d": State.DRAFT})
    assert stream.getvalue() == "a,b,c,d,e\r\n'-1,-1,'@x,draft,\r\n"


def test_plain_values_are_ready_for_json():
    plain = to_plain({"entry": AWKWARD})
    assert json.loads(json.dumps(plain)) == plain
    assert plain["entry"]["fact_checks"][0]["date"] == "2021-03-04"


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", "claim\n%s\n"), ("a.json", '{"@type": "ClaimReview", "claimReviewed": "%s"}')],
)
def test_a_bank_s_encoding_can_be_named(save, name, content):
    claim = "Вакцины содержат чипы"
    [record] = read_entries(save(name, (content % claim).encode("cp1251")), encoding="cp1251")
    assert record.value.claim == claim
