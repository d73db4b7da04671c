"""The console's guards and forms, over HTTP."""

import gzip
import http.client
import json
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from claimsieve.digests import text_digest
from claimsieve.errors import InvalidArgumentError
from claimsieve.files import read_posts
from claimsieve_workbench.shelf import UPLOAD_BYTES, Mark, Shelf
from support.access import TOKENS
from support.processes import PATIENCE, Cli, Served
from support.rumour import CLAIM, SPREADERS, as_csv


class Browser(httpx.Client):
    def __init__(self, address: str) -> None:
        super().__init__(base_url=address, follow_redirects=True, timeout=PATIENCE, trust_env=False)

    def submit(self, path: str, file: tuple | None = None, **fields: object) -> httpx.Response:
        fields = {"csrf": field(self.get("/sign-in"), "csrf"), **fields}
        return self.post(path, data=fields, files=file and {"file": file})

    def finished(self, page: httpx.Response) -> httpx.Response:
        while "data-running" in page.text:
            time.sleep(0.1)
            page = self.get(page.url)
        return page


def field(page: httpx.Response, name: str) -> str:
    return re.search(f'name="{name}" value="([^"]*)"', page.text)[1]


@pytest.fixture
def browser(console: Served) -> Iterator[Browser]:
    with Browser(console.address) as browser:
        yield browser


@pytest.fixture
def signed_in(guarded: Served):
    with ExitStack() as stack:

        def signed_in(name: str) -> Browser:
            browser = stack.enter_context(Browser(guarded.address))
            browser.submit("/sign-in", token=TOKENS.get(name, name))
            return browser

        yield signed_in


@pytest.mark.parametrize(
    "headers", [{"host": "other.example"}, {"origin": "http://other.example"}, {"origin": "null"}]
)
def test_another_site_can_neither_read_nor_post(browser: Browser, headers: dict) -> None:
    data = {"csrf": field(browser.get("/"), "csrf"), "text": "Hello"}
    assert browser.get("/bank", headers=headers).status_code == 403
    assert browser.post("/", data=data, headers=headers).status_code == 403


def test_a_form_needs_its_own_browsers_csrf_token(browser: Browser, console: Served) -> None:
    with Browser(console.address) as other:
        for token in ("", "é", field(other.get("/"), "csrf")):
            assert browser.submit("/bank/new", claim="Bats are blind.", csrf=token).status_code == 403


def test_pages_cannot_be_framed_or_load_from_elsewhere(browser: Browser) -> None:
    policy = browser.get("/nowhere").headers["content-security-policy"]
    assert {"default-src 'none'", "frame-ancestors 'none'"} <= set(policy.split("; "))


def test_an_upload_over_the_limit_is_refused_unread(console: Served) -> None:
    connection = http.client.HTTPConnection(console.address.removeprefix("http://"), timeout=60)
    connection.request("POST", "/explore", headers={"content-length": UPLOAD_BYTES + 1})
    assert "over the limit" in connection.getresponse().read().decode()


def test_an_upload_says_that_its_dates_are_ambiguous_until_the_order_is_given(browser: Browser) -> None:
    chat = ("chat.txt", "05/03/24, 11:25 - Pat: One\nmessage\n")
    assert "the field “date order”" in browser.submit("/explore", chat).text
    page = browser.submit("/explore", chat, date_order="dmy")
    assert (page.status_code, "ambiguous" in page.text) == (200, False)


def test_an_upload_that_is_not_posts_is_refused_by_name(browser: Browser) -> None:
    assert "messages.html: is HTML" in browser.submit("/explore", ("messages.html", "<div>Hi</div>")).text


def test_a_compressed_file_is_bounded_too(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("claimsieve_workbench.shelf.POSTS", 100)
    (tmp_path / "posts.gz").write_bytes(gzip.compress(b"A post\n" * 1_000_000))
    with pytest.raises(InvalidArgumentError, match="over 100 rows"):
        Shelf(tmp_path / "shelf").add("", "posts.gz", read_posts(tmp_path / "posts.gz"))
    assert list((tmp_path / "shelf").iterdir()) == []


def test_the_first_format_of_a_collection_opens() -> None:
    shelf = Shelf(Path(__file__).parent / "formats")
    [collection] = shelf.listed("")
    assert (shelf.pile(collection.id).posts[0].time.year, shelf.marks(collection, CLAIM)) == (
        2026,
        {0: Mark.RIGHT},
    )


def test_a_bad_file_is_named_with_its_cause(browser: Browser) -> None:
    page = browser.submit("/explore", ("../mine.csv", b"id,words\n1,Hello\n"))
    assert (page.status_code, "../mine.csv: no column" in page.text) == (400, True)


def test_bad_rows_are_listed_and_the_rest_kept(browser: Browser) -> None:
    page = browser.submit("/explore", ("posts.jsonl", b'{"text": "Fine"}\n{"text": \n'))
    assert "line 2: not valid JSON" in page.text


def test_a_draft_is_tried_and_its_marks_are_saved_to_it(browser: Browser) -> None:
    collection = field(browser.submit("/explore", ("town.csv", as_csv())), "collection")
    browser.submit("/bank/new", claim=CLAIM, id="a/b?")
    run = browser.finished(browser.submit("/search", collection=collection, entry="a/b?"))
    assert "5 hits" in run.text
    review = run.url.path.replace("runs", "review")
    browser.submit(f"{review}/mark", row=0, mark="opposite")
    assert '"stance": "disagree"' in browser.get(f"{review}/export?format=jsonl").text
    assert SPREADERS[0] in browser.submit(f"{review}/publish").text.partition("<h2>Counter-examples")[2]
    assert SPREADERS[0] not in browser.submit("/bank/unmark", id="a/b?", post="p0", purge="yes").text


def test_the_second_of_two_editors_is_told_and_keeps_what_they_typed(browser: Browser) -> None:
    form = {"id": "race", "claim": "Snails can sleep for a century."}
    etag = field(browser.submit("/bank/new", **form), "etag")
    browser.submit("/bank/entry", **form, etag=etag, correction="The first.")
    page = browser.submit("/bank/entry", **form, etag=etag, correction="The second.")
    assert (page.status_code, "The second.</textarea>" in page.text, "<ins><bdi>The first." in page.text) == (
        409,
        True,
        True,
    )


def test_an_imports_preview_counts_the_states_and_names_what_it_left_out(browser: Browser) -> None:
    content = b"claim,rating,treshold\nSays owls are wise.,false,0.9\n,false,\nThis notice is fake,false,\n"
    preview = browser.submit("/bank/import", ("bank.csv", content), skip_bad_rows="on").text
    for expected in ("1 active, 1 draft and 0 retired", "Skipped line 3", "treshold", "Owls are wise."):
        assert expected in preview


def test_an_imports_encoding_can_be_named(browser: Browser) -> None:
    upload = ("bank.csv", "claim\nСовы очень мудрые птицы.\n".encode("cp1251"))
    assert "the field “encoding”" in browser.submit("/bank/import", upload).text
    assert "Совы очень мудрые" in browser.submit("/bank/import", upload, encoding="cp1251").text


def test_an_import_is_previewed_again_if_the_bank_has_changed(browser: Browser) -> None:
    preview = browser.submit("/bank/import", ("bank.csv", b"claim\nOwls are wise.\n"))
    browser.submit("/bank/new", claim="Bulls hate red.")
    confirmed = browser.submit(
        "/bank/import/confirm", key=field(preview, "key"), revision=field(preview, "revision")
    )
    assert confirmed.status_code == 409
    assert "Owls" not in browser.get("/bank").text


@pytest.mark.parametrize("path", ["/", "/bank", "/explore", "/review", "/status"])
def test_without_a_token_every_page_asks_for_one(signed_in, path: str) -> None:
    assert signed_in("not-a-token-at-all").get(path).url.path == "/sign-in"


@pytest.mark.parametrize(
    ("name", "draft", "active"), [("classifier", 403, 403), ("editor", 200, 403), ("publisher", 200, 200)]
)
def test_the_apis_roles_hold(signed_in, name: str, draft: int, active: int) -> None:
    added = [
        signed_in(name).submit("/bank/new", claim=f"The {name} is {state}.", state=state)
        for state in ("draft", "active")
    ]
    assert [page.status_code for page in added] == [draft, active]


def test_a_collection_is_its_uploaders_alone(signed_in) -> None:
    page = signed_in("classifier").submit("/explore", ("town.csv", as_csv()))
    assert signed_in("publisher").get(page.url).status_code == 404


def test_signing_out_ends_the_session(signed_in) -> None:
    browser = signed_in("classifier")
    assert browser.get("/status").url.path == "/status"
    browser.submit("/sign-out")
    assert browser.get("/status").url.path == "/sign-in"


def test_a_shared_console_needs_tokens(cli: Cli, server: Served) -> None:
    shared = ("console", "--port", 0, "--server", server.address)
    assert "needs tokens" in cli(*shared, "--host-name", "sieve.example", status=2).stderr
    assert "needs TLS" in cli(*shared, "--host", "0.0.0.0", status=2).stderr


@pytest.mark.parametrize(
    ("row", "also"),
    [
        ({"text": "Exactly right!", "context": CLAIM}, {}),
        ({"text": "Masks do not work."}, {"disagrees_with": "Masks work."}),
    ],
)
def test_a_right_mark_that_is_not_about_the_claim_alone_makes_no_example(
    browser: Browser, row: dict, also: dict
) -> None:
    collection = field(browser.submit("/explore", ("posts.jsonl", json.dumps(row))), "collection")
    review = browser.finished(
        browser.submit("/search", collection=collection, agrees_with=CLAIM, **also)
    ).url.path.replace("runs", "review")
    browser.submit(f"{review}/mark", row=0, mark="right")
    assert row["text"] in browser.get(f"{review}?marked=yes").text
    page = browser.submit(f"{review}/publish", claim=CLAIM, id=collection)
    assert (page.url.path, row["text"] in page.text) == ("/bank/entry", False)


def test_a_form_acts_on_the_bank_that_its_page_showed(browser: Browser, bank_name: str) -> None:
    browser.submit("/bank/choose", bank=bank_name)
    browser.submit("/bank/new", claim="Toads cause warts.", shown_bank="console")
    assert "Toads" not in browser.submit("/bank/choose", bank=bank_name).text


@pytest.fixture
def new_installation(cli: Cli) -> Iterator[Browser]:
    with cli.serving(command="console") as console, Browser(console.address) as browser:
        yield browser


def test_a_draft_leaves_the_starter_bank_on_and_publishing_offers_to_keep_it(
    new_installation: Browser,
) -> None:
    browser, post = new_installation, "Vaccines cause autism, and every parent should know it."
    draft = browser.submit(
        "/bank/new", claim=CLAIM, id="water", language="en_gb", links="https://a.example/1"
    )
    assert ('name="keep_starter"' in draft.text, field(draft, "language")) == (True, "en-GB")
    assert "badge spreads" in browser.submit("/", text=post).text
    published = browser.submit("/bank/entry", id="water", state="active", keep_starter="on")
    assert ('name="keep_starter"' in published.text, "https://a.example/1" in published.text) == (False, True)
    assert "badge spreads" in browser.submit("/", text=post).text


def test_a_purged_post_leaves_the_console_and_stays_purged(new_installation: Browser, cli: Cli) -> None:
    browser = new_installation

    def review_of(collection: str) -> str:
        run = browser.finished(browser.submit("/search", collection=collection, entry="water"))
        return run.url.path.replace("runs", "review")

    browser.submit("/bank/new", claim=CLAIM, id="water")
    collection = field(browser.submit("/explore", ("town.csv", as_csv())), "collection")
    review = review_of(collection)
    for row in range(3):
        browser.submit(f"{review}/mark", row=row, mark="right")
    browser.submit(f"{review}/publish")
    assert "Not reached" in browser.submit("/bank/unmark", id="water", post="p0", purge="yes").text
    review = review_of(collection)
    assert "1 of the console's collections" in cli("bank", "purge", "p1").stderr
    assert browser.get(review).status_code == 404
    review = review_of(collection)
    marks = browser.get(f"{review}/export?format=jsonl").text
    assert [json.loads(line)["id"] for line in marks.splitlines()] == ["p2"]
    stored = b"".join(path.read_bytes() for path in cli.home.rglob("*") if path.is_file())
    assert [text.encode() in stored for text in SPREADERS[:3]] == [False, False, True]

    review = review_of(field(browser.submit("/explore", ("again.csv", as_csv())), "collection"))
    browser.submit(f"{review}/mark", row=0, mark="right")
    entry = browser.submit(f"{review}/publish").text
    assert (SPREADERS[0] in entry, "were purged: 1" in entry) == (False, True)


def test_a_purge_takes_a_post_out_of_the_replies_to_it(tmp_path: Path) -> None:
    rows = [{"text": "A secret"}, {"text": "Exactly!", "context": "A  secret"}, {"text": "Lunch?"}]
    (tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    shelf = Shelf(tmp_path / "shelf")
    collection = shelf.add("someone", "posts", read_posts(tmp_path / "posts.jsonl"))
    for row in range(3):
        shelf.mark(collection, "topic", row, Mark.RIGHT)
    assert [shelf.purge({text_digest("a secret")}) for _ in range(2)] == [1, 0]
    assert [(post.text, post.context) for post in shelf.pile(collection.id).posts] == [
        ("Exactly!", ""),
        ("Lunch?", ""),
    ]
    assert shelf.marks(collection, "topic") == {1: Mark.RIGHT}
