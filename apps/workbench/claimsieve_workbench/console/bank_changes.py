"""Importing with a preview, the bank's history, and undoing."""

import asyncio
import secrets
from dataclasses import replace

from fastapi import APIRouter, Response

from claimsieve import calls
from claimsieve.bank_rules import bank_name
from claimsieve.errors import AbortedError, ClaimsieveError
from claimsieve.files import cell_choice
from claimsieve.types import State
from claimsieve_retriever.bank.files import STARTER, load_entries, load_file
from claimsieve_workbench.console.visit import MAY_PUBLISH, Known, Visit

router = APIRouter(prefix="/bank", dependencies=MAY_PUBLISH)


@router.get("/import")
async def import_page(visit: Known) -> Response:
    return visit.page("import.html", preview=None)


@router.post("/import")
async def preview_import(visit: Known) -> Response:
    def read() -> calls.ImportEntriesRequest:
        if visit.text("starter"):
            entries = load_entries(STARTER)
        else:
            given = {name: visit.text(name) or None for name in ("claim_column", "rating_column", "encoding")}
            with visit.uploaded() as (path, _):
                skip = bool(visit.text("skip_bad_rows"))
                loaded = load_file(path, skip_bad_rows=skip, for_import=True, **given)
            entries = loaded.entries
            visit.session.notices += loaded.notices
        hold_as = cell_choice(State, visit.text("hold_as"))
        return calls.ImportEntriesRequest(
            tuple(entries), visit.bank, False, bool(visit.text("overwrite")), hold_as
        )

    try:
        return await _preview(visit, await asyncio.to_thread(read), None)
    except ClaimsieveError as error:
        return visit.page("import.html", error, preview=None)


@router.post("/import/confirm")
async def confirm_import(visit: Known) -> Response:
    key, request = visit.session.pending_import or ("", None)
    if request is None or key != visit.text("key"):
        raise AbortedError("that preview is no longer kept; choose the file again")
    listed = (await visit.console.banks.list_banks(calls.ListBanksRequest())).banks
    revision = next((bank.revision for bank in listed if bank.name == bank_name(request.bank)), 0)
    if revision != visit.number("revision"):
        return await _preview(
            visit, request, AbortedError("the bank has changed since the preview; here is a new one")
        )
    done = await visit.console.banks.import_entries(
        replace(request, keep_starter=bool(visit.text("keep_starter")))
    )
    visit.session.pending_import = None
    return visit.go(
        "/bank", f"Imported: {done.created:,} new, {done.updated:,} changed, {done.unchanged:,} unchanged."
    )


@router.get("/history")
async def history(visit: Known) -> Response:
    page = await visit.console.banks.list_revisions(
        calls.ListRevisionsRequest(visit.bank, "", 25, visit.text("page"))
    )
    return visit.page("history.html", page=page)


@router.post("/undo")
async def undo(visit: Known) -> Response:
    revision, entry_id = visit.number("revision"), visit.text("id")
    done = await visit.console.banks.roll_back(calls.RollBackRequest(None, revision, visit.bank, entry_id))
    notice = (
        f"Revision {revision} is undone."
        if done.change_count
        else f"Revision {revision} left nothing to undo."
    )
    if entry_id and all(change.after for change in done.changes):
        return visit.go("/bank/entry", notice, id=entry_id)
    return visit.go("/bank/history", notice)


async def _preview(
    visit: Visit, request: calls.ImportEntriesRequest, error: ClaimsieveError | None
) -> Response:
    preview = await visit.console.banks.import_entries(replace(request, validate_only=True))
    # The key keeps one tab's button from importing another tab's file.
    key = secrets.token_hex(8)
    visit.session.pending_import = key, request
    return visit.page(
        "import.html",
        error,
        preview=preview,
        key=key,
        may_publish=not (request.hold_as or visit.text("starter")),
    )
