"""The bank's entries: finding, adding, editing and publishing them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from fastapi import APIRouter, Response

from claimsieve import calls
from claimsieve.errors import AbortedError, ClaimsieveError, NotFoundError
from claimsieve.files import cell_choice, cell_date, cell_list, cell_share
from claimsieve.types import Entry, Example, Relation, Severity, State
from claimsieve_retriever.bank.rules import bank_name
from claimsieve_workbench.console.visit import Known, Visit

router = APIRouter(prefix="/bank")

_FIELDS = ("claim", "variants", "correction", "tags", "severity", "false_from", "false_until", "threshold")
_PAGE = 50
_OUTCOMES = {
    State.ACTIVE: "Published. It decides verdicts from now on.",
    State.SHADOW: "In shadow. Its matches are reported, and change no verdict.",
    State.DRAFT: "Saved as a draft.",
    State.RETIRED: "Retired. It is no longer matched.",
}


@router.get("")
async def entries(visit: Known) -> Response:
    banks = visit.console.banks
    state = cell_choice(State, visit.text("state"))
    page = calls.ListEntriesResponse((), "")
    # A bank comes into being with its first entry.
    with suppress(NotFoundError):
        page = await banks.list_entries(
            calls.ListEntriesRequest(visit.bank, _PAGE, visit.text("page"), state, visit.text("search"))
        )
    return visit.page("bank.html", page=page, banks=(await banks.list_banks(calls.ListBanksRequest())).banks)


@router.post("/choose")
async def choose(visit: Known) -> Response:
    visit.session.bank = visit.text("bank") and bank_name(visit.text("bank"))
    return visit.go("/bank")


@router.get("/new")
async def new(visit: Known) -> Response:
    return visit.page("entry_new.html", values=as_form(Entry()), run=None)


@router.post("/new")
async def add(visit: Known) -> Response:
    try:
        return await create(visit)
    except ClaimsieveError as error:
        return visit.page("entry_new.html", error, values=as_sent(visit), run=None)


@router.get("/entry")
async def show(visit: Known) -> Response:
    return await _entry_page(visit, None)


@router.post("/entry")
async def save(visit: Known) -> Response:
    """Sends only the fields that the editor changed, and only if nobody else has changed the entry."""
    banks = visit.console.banks
    try:
        stored = await banks.get_entry(calls.GetEntryRequest(visit.text("id"), visit.bank))
        change, shown = replace(_from_form(visit), etag=visit.text("etag")), as_form(stored)
        names = [name for name in _FIELDS if visit.text(name) != shown[name]] + ["state"] * bool(change.state)
        request = calls.UpdateEntryRequest(
            change, calls.FieldMask(tuple(names)), visit.bank, bool(visit.text("force"))
        )
        entry = await banks.update_entry(request) if names else stored
    except AbortedError:
        conflict = "someone changed this entry while you were editing; see its history below, then save again"
        return await _entry_page(visit, AbortedError(conflict))
    except ClaimsieveError as error:
        return await _entry_page(visit, error)
    overlaps = await _overlaps(visit, entry) if "claim" in names else []
    return visit.go(
        "/bank/entry", _OUTCOMES[change.state] if change.state else "Saved.", *overlaps, id=entry.id
    )


@router.post("/unmark")
async def unmark(visit: Known) -> Response:
    banks, post_id = visit.console.banks, visit.text("post")
    if visit.text("purge"):
        await banks.purge_posts(calls.PurgePostsRequest((post_id,), visit.bank))
        return visit.go(
            "/bank/entry", "The post is erased from this bank and its history.", id=visit.text("id")
        )
    await banks.mark_posts(calls.MarkPostsRequest(visit.text("id"), unmarked_ids=(post_id,), bank=visit.bank))
    return visit.go("/bank/entry", "The mark is removed.", id=visit.text("id"))


async def create(visit: Visit, right: tuple[Example, ...] = (), wrong: tuple[Example, ...] = ()) -> Response:
    entry = replace(_from_form(visit), examples=right, counter_examples=wrong)
    request = calls.CreateEntryRequest(
        replace(entry, state=entry.state or State.DRAFT), visit.bank, bool(visit.text("force"))
    )
    entry = await visit.console.banks.create_entry(request)
    if entry.revision == 1:
        visit.session.notices.append(
            "This bank is now stored, so the starter bank stands in no longer. Import has it."
        )
    return visit.go(
        "/bank/entry", _OUTCOMES[entry.state or State.DRAFT], *await _overlaps(visit, entry), id=entry.id
    )


def as_form(entry: Entry) -> Mapping[str, str]:
    values = {name: str(getattr(entry, name) or "").replace("\r\n", "\n") for name in ("id", *_FIELDS)}
    return values | {"variants": "\n".join(entry.variants), "tags": ", ".join(entry.tags)}


def as_sent(visit: Visit) -> Mapping[str, str]:
    return {name: visit.text(name) for name in ("id", *_FIELDS)}


def _from_form(visit: Visit) -> Entry:
    return Entry(
        visit.text("id"),
        visit.text("claim"),
        visit.lines("variants"),
        visit.text("correction"),
        cell_list(visit.text("tags")),
        cell_choice(Severity, visit.text("severity")),
        cell_choice(State, visit.text("state")),
        cell_date(visit.text("false_from")),
        cell_date(visit.text("false_until")),
        threshold=cell_share(visit.text("threshold")),
    )


async def _entry_page(visit: Visit, error: ClaimsieveError | None) -> Response:
    banks = visit.console.banks
    entry = await banks.get_entry(calls.GetEntryRequest(visit.text("id"), visit.bank))
    history = await banks.list_revisions(calls.ListRevisionsRequest(visit.bank, entry.id, 20))
    # After any other error the old etag stays, or a second try would overwrite an edit unseen.
    etag = visit.text("etag") if error and not isinstance(error, AbortedError) else entry.etag
    return visit.page(
        "entry.html",
        error,
        entry=entry,
        etag=etag,
        values=as_sent(visit) if error else as_form(entry),
        revisions=history.revisions,
        collections=visit.console.shelf.listed(visit.owner),
    )


async def _overlaps(visit: Visit, entry: Entry) -> list[str]:
    try:
        checked = await visit.console.gateway.check_claims(
            calls.CheckClaimsRequest((entry.claim,), visit.bank, entry.revision)
        )
    except ClaimsieveError as error:
        return [f"It could not be compared with the other entries: {error}"]
    verbs = {Relation.DUPLICATE: "Near-duplicate of", Relation.CONTRADICTION: "Contradicts"}
    return [
        f"{verbs[found.relation]} {found.id}: “{found.claim}”"
        for found in checked.overlaps
        if found.id != entry.id
    ]
