import bz2
import csv
import gzip
import io
import json
import lzma
import os
import re
import subprocess
import sys
import tracemalloc
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claimsieve import limits
from claimsieve.errors import InvalidArgumentError
from claimsieve.files import FORMATS, Column, read_posts, read_rows, workbooks
from claimsieve.files.source import ROW_CHARS, zstd

POSTS = [("7", "Yes, café"), ("007", "No")]
ONE, TWO = '{"id": 7, "text": "Yes, café"}', '{"id": "007", "text": "No"}'
SAVED = {
    "plain.csv": 'id,text\n7,"Yes, café"\n007,No',
    "windows.csv": '\ufeffid,text\r\n7,"Yes, café"\r\n007,No\r\n',
    "mac.csv": 'id,text\r7,"Yes, café"\r007,No\r',
    "semicolons.csv": "id;text\n7;Yes, café\n007;No\n",
    "pipes.csv": "id|text\n7|Yes, café\n007|No\n",
    "declared.csv": "sep=;\nid;text\n7;Yes, café\n007;No\n",
    "title.csv": 'Posts, May\n\nid,text\n7,"Yes, café"\n007,No\n',
    "comma-in-title.csv": "Export, title\nid;text\n7;Yes, café\n007;No\n",
    "gaps.csv": ',,,\n,id,text,\n,7,"Yes, café",\n,,,\n\n,007,No,\n',
    "trailing.csv": 'id,text\n7,"Yes, café",\n007,No,\n',
    "padded.csv": 'id, text\n7, "Yes, café"\n007, No\n',
    "aliases.csv": 'Tweet ID,FULL-TEXT\n7,"Yes, café"\n007,No\n',
    "joined.csv": 'id,text\n7,"Yes, café"\nid,text\n007,No\n',
    "wrapped.csv": 'id,"My\nnotes",text\n7,,"Yes, café"\n007,,No\n',
    "index.tsv": "\ttweet_content\n7\tYes, café\n007\tNo\n",
    "plain.ndjson": f"{ONE}\n\n{TWO}\n",
    "array.json": f"[{ONE}, {TWO}]",
    "indented.json": f"\ufeff[\n  {ONE},\n  {TWO}\n]\n",
    "wrapper.json": f'{{"message": "ok", "fields": ["id"], "data": [{ONE}, {TWO}], "meta": {{"n": 2}}}}',
    "keyed.json": '{\n"7": {"text": "Yes, café"},\n"007": {"text": "No"}\n}',
    "jq.json": '{\n  "id": 7.0,\n  "text": "Yes, café"\n}\n{\n  "id": "007",\n  "text": "No"\n}\n',
    "misnamed.json": f"{ONE}\n{TWO}\n",
    "misnamed.jsonl": f"[\n{ONE},\n{TWO}\n]",
}


def posts(path, **options):
    return [(post.id, post.error or post.value.text) for post in read_posts(path, **options)]


def texts(path, **options):
    return [post.value and post.value.text for post in read_posts(path, **options)]


def edited(path, part, pattern, replacement):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parts[part] = re.sub(pattern, replacement, parts[part])
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them_give_the_same_posts(save, name):
    assert posts(save(name, SAVED[name])) == POSTS


@pytest.mark.parametrize("name", SAVED)
def test_standard_input_is_recognised_by_its_content(stdin, name):
    assert posts(stdin(SAVED[name])) == POSTS


def test_gzip_keeps_the_format_of_the_inner_extension(save):
    assert posts(save("POSTS.CSV.GZ", gzip.compress(SAVED["plain.csv"].encode()))) == POSTS


@pytest.mark.parametrize(
    "first",
    ["[BREAKING] news", "{sigh} again", "[1]", '["a"] he said', '{"a": 1} is JSON', '"Open', "a, b", "["],
)
def test_plain_lines_stay_plain(stdin, first):
    assert texts(stdin(f"{first}\n\ntext\nlast")) == [first, "text", "last"]


@pytest.mark.parametrize(
    "first", ["<p>Hello</p>", "<3 you all", "BMW drivers", "let it = be", "function (noun)"]
)
def test_a_post_that_starts_like_another_kind_of_file_is_read(stdin, first):
    assert texts(stdin(f"{first}\nlast")) == [first, "last"]


@pytest.mark.parametrize(("suffix", "library"), [("zst", zstd), ("bz2", bz2), ("xz", lzma)])
def test_other_compressions_are_read(save, suffix, library):
    assert posts(save(f"a.csv.{suffix}", library.compress(SAVED["plain.csv"].encode()))) == POSTS


def test_zstd_with_a_long_window_is_read(save):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 28})
    assert texts(save("a.zst", packer.compress(TWO.encode()) + packer.flush())) == ["No"]


def test_parquet_is_read_from_a_file_or_a_pipe(tmp_path, stdin):
    rows = [{"id": key, "post": {"words": text}} for key, text in POSTS]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path := tmp_path / "a.parquet")
    assert posts(path, text_column="post.words") == POSTS
    assert posts(stdin(path.read_bytes()), text_column="post.words") == POSTS


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32", "cp1252"])
def test_the_encodings_of_excel_are_recognised(stdin, encoding):
    assert posts(stdin(SAVED["plain.csv"].encode(encoding))) == POSTS


def test_windows_1252_is_recognised_late_in_a_file(save):
    assert texts(save("a.csv", ("text\n" + "plain\n" * 5000 + "“Olé”\n").encode("cp1252")))[-1] == "“Olé”"


def test_another_encoding_must_be_named(save):
    path = save("a.csv", "text\nВакцины содержат чипы\n".encode("cp1251"))
    assert "--encoding" in next(read_posts(path)).error
    assert texts(path, encoding="cp1251") == ["Вакцины содержат чипы"]


@pytest.mark.parametrize("layout", ["%s", "[%s]", '{"rows": [%s], "count": 1}'])
def test_column_flags_take_dotted_paths(stdin, layout):
    item = '{"a": {"words": "No", "ids": ["x"], "by": {"name": "pat"}, "on": "2024-03-05"}}'
    chosen = {"id_column": "a.ids.0", "author_column": "a.by.name", "time_column": "a.on"}
    [record] = read_posts(stdin(layout % item), text_column="a.words", **chosen)
    assert (record.id, record.value.text, record.value.author, record.value.time.day) == ("x", "No", "pat", 5)


def test_a_wrong_dotted_path_is_a_missing_column(stdin):
    with pytest.raises(InvalidArgumentError, match=r"no column 'user\.nmae'"):
        posts(stdin('{"text": "a", "user": {"name": "pat"}}'), author_column="user.nmae")


def test_columns_are_kept_by_name_or_path(stdin):
    [record] = read_posts(
        stdin('{"text": "a", "n": 1.5, "user": {"age": 3}}'), keep=["n", "user.age", "gone"]
    )
    assert record.kept == {"n": 1.5, "user.age": 3, "gone": None}


def test_all_columns_are_kept_even_with_one_heading(stdin):
    [record] = read_posts(stdin("text,n,n\na,1,2\n"), keep_all=True)
    assert record.kept == {"text": "a", "n": "1", "n 3": "2"}


def test_a_column_to_keep_must_be_in_the_table(stdin):
    with pytest.raises(InvalidArgumentError, match=r"no column 'likes'.*--keep"):
        posts(stdin("id,text\n1,a\n"), keep=["likes"])


def test_a_stated_format_beats_the_content(save):
    assert texts(save("posts.csv", "text\nhello\n"), format="lines") == ["text", "hello"]


def test_a_single_column_keeps_unquoted_commas(save):
    path = save("posts.csv", 'text\nYes, it does\n"Safe", they said\n"One,\n""two"""\n')
    assert texts(path) == ["Yes, it does", '"Safe", they said', 'One,\n"two"']


def test_an_author_s_quotes_and_spaces_may_stand_beside_quoted_cells(save):
    path = save("a.csv", 'id,text,n\n1,"Safe" they said,"a, b"\n2,"a, b" ,3\n')
    assert texts(path) == ['"Safe" they said', "a, b"]


def test_tsv_without_quoting_keeps_its_quotes(save):
    cells = ['"Open', "middle", 'closed"', '"Safe" they said', '"Last']
    assert texts(save("posts.tsv", "id\ttext\n" + "".join(f"1\t{cell}\n" for cell in cells))) == cells


def test_quoted_tsv_is_unquoted(save):
    assert texts(save("posts.tsv", 'id\ttext\n1\t"A ""b"""\n2\t"c\nd\te\tf"\n')) == ['A "b"', "c\nd\te\tf"]


def test_rows_know_their_line_and_number(save):
    rows = read_rows(save("posts.csv", 'Title\ntext,n\n"a\nb",1\n\nc,2\n'), [Column("text", required=True)])
    assert [(row.line, row.number, row.values) for row in rows] == [
        (3, 1, {"text": "a\nb"}),
        (6, 2, {"text": "c"}),
    ]


@pytest.mark.parametrize(
    ("name", "bad", "cause"),
    [
        ("csv", b"2,a, b", "put quotes around"),
        ("csv", b"2,a,", "put quotes around"),
        ("csv", b"2", "this row 1"),
        ("csv", b'2,"open', "quote is not closed"),
        ("csv", b"2,caf\x81", "save the file as UTF-8"),
        ("jsonl", b'{"text": "open', "not valid JSON"),
        ("jsonl", b'{"text": "caf\xe9"}', "save the file as UTF-8"),
        ("jsonl", b'{"id": 2}', "no column 'text'"),
        ("jsonl", b'{"text": {"a": 1}}', "text: holds a list or an object"),
        ("jsonl", b'{"id": [2], "text": "a"}', "id: holds a list or an object"),
        ("jsonl", b"42", "not a JSON object"),
        pytest.param("jsonl", b"[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_bad_row_names_its_cause_and_the_rest_go_on(save, name, bad, cause):
    around = {"csv": b'id,text\n1,a\n%s\n3,b\n4,"c"\n', "jsonl": b'{"text": "a"}\n%s\n"b"\n{"text": "c"}\n'}
    first, broken, *rest = read_posts(save(f"posts.{name}", around[name] % bad))
    assert cause in broken.error
    assert (broken.id, broken.value) == ("2", None)
    assert [record.value.text for record in (first, *rest)] == ["a", "b", "c"]


@pytest.mark.parametrize("first", ['{"text": "open', '{"other": 1}'])
def test_a_bad_first_json_line_is_only_a_bad_row(stdin, first):
    assert texts(stdin(f"{first}\n{TWO}\n")) == [None, "No"]


def test_text_that_runs_on_under_no_name_is_an_error(save):
    assert texts(save("posts.csv", "text,\nYes, it does\nNo,\n")) == [None, "No"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,caption\n1,a\n", r"no column 'text' \(found: 'id', 'caption'\).*--text-column"),
        ("a.csv", "n,kind,caption\n1,tweet,a\n2,tweet,b\n", "found: 'n', 'kind', 'caption'"),
        ("a.txt", "id,caption\n1,a\n", "found: 'id', 'caption'"),
        ("a.jsonl", '{"caption": "a"}\n' * 200, "found: 'caption'"),
        ("a.json", '{"data": [{"caption": "a"}]}', "found: 'caption'"),
        ("a.csv", "body,tweet\na,b\n", "more than one column.*'tweet', 'body'.*--text-column"),
        ("a.csv", "text,Text\na,b\n", "more than one column"),
        ("a.json", f'{{"train": [{ONE}], "test": [{TWO}]}}', "more than one array"),
        ("a.json", f'{{"train": [{",".join([ONE] * 2000)}], "test": [{TWO}]}}', "more than one array"),
        ("a.json", f"[\n{ONE}\n{TWO}]", "line 3: not valid JSON"),
        ("a.json", f"[{ONE},", "not valid JSON"),
        ("a.json", f"[{ONE}]".encode("latin-1"), "save the file as UTF-8"),
        ("a.csv", "text\na\n".encode("utf-16-le"), "--encoding"),
        ("a.csv.zst", zstd.compress(b"text\n" + b"a\n" * 100)[:-4], "cut short"),
        ("a.parquet", "text\na\n", "not a readable Parquet"),
        ("a.csv", "<!DOCTYPE html>\n<html><body>Sign in</body></html>", "is HTML"),
        ("a.html", "<div>text</div>", "is HTML"),
        ("a.txt", "<html>\n</html>".encode("utf-16"), "is HTML"),
        ("a.txt", '<?xml version="1.0"?>\n<posts/>', "is XML"),
        ("a.txt", "<posts>\n  <post>a</post>\n</posts>", "is XML"),
        ("a.txt", 'const posts = ["a"];', "is JavaScript"),
        ("a.js", "alert(1)", "is JavaScript"),
        ("a.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", r"is an image \(PNG\)"),
        ("a.txt", "%PDF-1.7\n1 0 obj", "is a PDF"),
        ("a.csv.gz", gzip.compress(b"text\n" + b"a\n" * 100)[:-10], "cut short"),
        ("a.xlsx", "text\na\n", "not a readable XLSX"),
        ("a.json", f"[{'9' * 5000}]", "number is too long"),
        ("a.numbers", "", "not supported"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_names_the_cause(save, name, content, message):
    with pytest.raises(InvalidArgumentError, match=f"{name}: .*{message}"):
        posts(save(name, content))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InvalidArgumentError, match=r"gone\.csv: cannot be read"):
        posts(tmp_path / "gone.csv")


@pytest.mark.parametrize(
    "format", [None, *(name for name in FORMATS if name not in ("xlsx", "xls", "ods", "parquet"))]
)
def test_an_empty_file_has_no_rows(stdin, format):
    assert posts(stdin("\n"), format=format) == []


def test_a_chosen_optional_column_must_exist(save):
    with pytest.raises(InvalidArgumentError, match=r"no column 'key'.*--id-column"):
        posts(save("posts.csv", SAVED["plain.csv"]), id_column="key")


@pytest.mark.parametrize("layout", ["[%s]", "%s"])
def test_big_json_ids_are_exact(stdin, layout):
    assert posts(stdin(layout % f'{{"id": {2**70}, "text": "a"}}')) == [(str(2**70), "a")]


@pytest.mark.parametrize("layout", ["[%s]", "%s"])
def test_half_an_emoji_becomes_a_replacement_character(stdin, layout):
    item = r'{"text": "\ud83d\ude00 \ud83dcut \ude00 \\ud83d \ud83d"}'
    assert texts(stdin(layout % item)) == ["😀 \ufffdcut \ufffd \\ud83d \ufffd"]


@pytest.mark.parametrize("count", [1024, 1025, 3000])
@pytest.mark.parametrize("layout", ["keyed", "wrapped", "texts"])
def test_a_large_json_object_loses_no_row(stdin, layout, count):
    wanted = [f"post {number}" for number in range(count)]
    document = {
        "keyed": {text: {"text": text} for text in wanted},
        "wrapped": {"data": [{"text": text} for text in wanted], "meta": {"count": count}},
        "texts": {"posts": wanted, "count": count},
    }[layout]
    assert texts(stdin(json.dumps(document))) == wanted


def test_a_row_with_a_long_list_stays_one_row(stdin):
    row = {"embedding": [0.5] * 3000, "text": "a", "tokens": ["b"] * 3000}
    assert texts(stdin(json.dumps(row, indent=1))) == ["a"]


def test_a_post_is_not_taken_for_reddit_s_stub(stdin):
    assert texts(stdin('{"text": "a", "kind": "more"}')) == ["a"]


def test_a_json_array_of_strings_is_posts(stdin):
    assert posts(stdin('["a", "b"]')) == [("1", "a"), ("2", "b")]


def test_a_workbook_is_read_from_the_sheet_with_the_columns(workbook):
    rows = [["My posts"], [], [None, "ID", "Text"], [None, 7.0, "Yes, café"], [], [None, "007", "No"]]
    assert posts(workbook(cover=[["Read me"]], data=rows)) == POSTS


@pytest.mark.parametrize("name", ["libreoffice.xls", "libreoffice.ods"])
def test_other_kinds_of_workbook_are_read(stdin, name):
    path = Path(__file__).parent / "exports" / name
    assert posts(path) == posts(stdin(path.read_bytes())) == POSTS


def test_a_gzipped_workbook_is_read_from_standard_input(workbook, stdin):
    path = workbook(data=[["id", "text"], *POSTS])
    assert posts(stdin(gzip.compress(path.read_bytes()))) == POSTS


def test_sheets_that_are_left_out_are_logged(workbook, caplog):
    assert texts(workbook(may=[["text"], ["a"]], june=[["text"], ["b"]])) == ["a"]
    assert "'june'" in caplog.text


def test_a_formula_that_was_never_computed_is_its_text(workbook):
    path = workbook(data=[["id", "text"], [7, "=) so true"], [8, "#N/A"]])
    assert posts(path) == [("7", "=) so true"), ("8", "#N/A")]


def test_a_computed_formula_is_its_result(workbook):
    path = workbook(data=[["id", "text"], [7, "=1+1"]])
    assert texts(edited(path, "xl/worksheets/sheet1.xml", rb"<v ?/>|<v></v>", b"<v>2</v>")) == ["2"]


def test_a_number_keeps_the_zeros_that_its_format_shows(workbook):
    book = openpyxl.load_workbook(path := workbook(data=[["id", "text"], [7, "No"]]))
    book["data"]["A2"].number_format = "000"
    book.save(path)
    assert posts(path) == [("007", "No")]


@pytest.mark.parametrize("rows", [2, 1000])
def test_a_stray_cell_far_from_the_table_is_ignored_or_refused(workbook, rows):
    book = openpyxl.load_workbook(path := workbook(data=[["text"], *[["a"]] * rows]))
    book["data"]["XFD3"] = "note"
    book.save(path)
    if rows == 2:
        assert texts(path) == ["a", "a"]
    else:
        with pytest.raises(InvalidArgumentError, match="more than 10,000,000 cells"):
            posts(path)


def test_a_sparse_ods_sheet_is_refused_before_it_is_filled_in(save):
    path = save("a.ods", (Path(__file__).parent / "exports/libreoffice.ods").read_bytes())
    far = (
        b'<table:table-row table:number-rows-repeated="999999"><table:table-cell/></table:table-row>'
        b'<table:table-row><table:table-cell table:number-columns-repeated="80"/>'
        b'<table:table-cell office:value-type="string"><text:p>x</text:p></table:table-cell>'
        b"</table:table-row></table:table>"
    )
    with pytest.raises(InvalidArgumentError, match="more than 10,000,000 cells"):
        posts(edited(path, "content.xml", b"</table:table>", far))


def test_a_workbook_that_unpacks_to_too_much_is_refused(workbook, monkeypatch):
    monkeypatch.setattr(workbooks, "UNPACKED_BYTES", 2**20)
    with pytest.raises(InvalidArgumentError, match="unpacks to more than 1 MiB"):
        posts(workbook(data=[["text"], *([f"{number}{'a' * 30_000}"] for number in range(40))]))


def test_a_workbook_s_rows_know_their_line_and_keep_whole_numbers(workbook):
    [record] = read_posts(workbook(data=[[], [None, "text", "n"], [], [None, "a", 7]]), keep=["n"])
    assert (record.line, repr(record.kept)) == (4, "{'n': 7}")


def test_a_hidden_sheet_is_not_read(workbook):
    path = workbook(old=[["text"], ["a"]], new=[["text"], ["b"]])
    book = openpyxl.load_workbook(path)
    book["old"].sheet_state = "hidden"
    book.save(path)
    assert texts(path) == ["b"]


def test_a_cell_beyond_the_limit_on_posts_is_read_whole(save):
    text = "word,\n" * (limits.POST_CHARS // 4)
    assert texts(save("posts.csv", f'id,text\n1,"{text}"\n')) == [text]


@pytest.mark.parametrize(("name", "header"), [("a.csv", "text\n"), ("a.txt", ""), ("a.jsonl", "")])
def test_a_runaway_line_is_one_bad_row(save, name, header):
    runaway, last = read_posts(save(name, f'{header}{"x" * (2 * ROW_CHARS + 5)}\n"b"\n'))
    assert "longer than" in runaway.error
    assert (last.line, last.error) == (runaway.line + 1, "")


def test_a_runaway_json_string_stops_the_file(save):
    with pytest.raises(InvalidArgumentError, match="longer than"):
        posts(save("a.json", '["' + "x" * 2 * ROW_CHARS))


@pytest.mark.parametrize(
    ("name", "start", "row", "end"),
    [("a.csv", "id,text\n", "1,%s\n", ""), ("a.json", '{"data": [\n', '{"text": "%s"},\n', '"z"]}')],
)
def test_memory_does_not_grow_with_the_file(save, name, start, row, end):
    path = save(name, start + row % ("x" * 1000) * 10_000 + end)
    tracemalloc.start()
    try:
        assert sum(1 for _ in read_posts(path)) >= 10_000
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 2
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("sent", ["No\n", "id,text\n1,No\n", f"{TWO}\n"])
def test_rows_from_a_pipe_come_as_they_arrive(monkeypatch, sent):
    out, into = os.pipe()
    with os.fdopen(out) as source, ThreadPoolExecutor(1) as pool, os.fdopen(into, "wb", 0) as sink:
        monkeypatch.setattr(sys, "stdin", source)
        sink.write(sent.encode())
        assert pool.submit(next, read_posts("-")).result(timeout=60).value.text == "No"


def test_progress_counts_the_bytes_of_the_file(save):
    path, seen = save("posts.txt.gz", gzip.compress(b"hello\n" * 5000)), []
    posts(path, on_progress=lambda done, total: seen.append((done, total)))
    assert seen[-1] == (path.stat().st_size, path.stat().st_size)


def test_importing_loads_no_format_library():
    libraries = {"openpyxl", "ijson", "dateutil", "pyarrow"}
    code = f"import sys, claimsieve.files; sys.exit(bool({libraries} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


CELLS = st.lists(st.text(st.sampled_from("a,;|\"' \r\né\\")), max_size=5)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(CELLS, st.sampled_from(",;"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, cells, separator, quoting):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, quoting=quoting).writerows([("id", "text"), *enumerate(cells)])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(stream.getvalue().encode())
    assert texts(path) == cells


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.text(), max_size=5), st.sampled_from([None, 2]), st.booleans())
def test_whatever_the_json_module_writes_is_read_back(tmp_path_factory, cells, indent, escaped):
    path = tmp_path_factory.getbasetemp() / "written.txt"
    path.write_bytes(
        json.dumps([{"text": cell} for cell in cells], indent=indent, ensure_ascii=escaped).encode()
    )
    assert texts(path) == cells
