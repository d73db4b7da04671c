"""Which entries may go live. A wrong one accuses real people."""

from dataclasses import replace

from claimsieve.errors import FailedPreconditionError
from claimsieve.types import Entry, State
from claimsieve_retriever.bank.ratings import Rating, overall_rating
from claimsieve_retriever.bank.wording import unfit_form


def rated_true(entry: Entry) -> bool:
    """Not once the claim is another than the one that was rated."""
    rated = {check.wording.strip() or entry.claim for check in entry.fact_checks if check.rating}
    reworded = "claim" in entry.edited_fields and entry.claim not in rated
    return overall_rating(entry.fact_checks) is Rating.TRUE and not reworded


def by_rating(entry: Entry) -> tuple[State, str]:
    if overall_rating(entry.fact_checks) in (None, Rating.FALSE):
        return State.ACTIVE, ""
    ratings = ", ".join(dict.fromkeys(repr(check.rating[:60]) for check in entry.fact_checks if check.rating))
    if rated_true(entry):
        return State.RETIRED, f"it is rated true ({ratings})"
    return State.DRAFT, f"its rating is unclear ({ratings})"


def suggested(entry: Entry) -> tuple[State, str]:
    """The state that its ratings and wording call for, and the reason if that is not active."""
    state, reason = by_rating(entry)
    if state is not State.RETIRED and (form := unfit_form(entry.claim)):
        return State.DRAFT, " and ".join(filter(None, (f"it is worded as {form}", reason)))
    return state, reason


def explained(entry: Entry) -> Entry:
    return entry if entry.state is State.ACTIVE else replace(entry, caution=suggested(entry)[1])


def check_live(stored: Entry | None, entry: Entry, *, force: bool) -> None:
    """An operator may overrule an unclear rating, and with `force` the wording, but never a true rating."""
    if entry.state is not State.ACTIVE:
        return
    if rated_true(entry):
        raise FailedPreconditionError(f"entry {entry.id!r} cannot be active: {by_rating(entry)[1]}")
    already = stored and stored.state is State.ACTIVE and stored.claim == entry.claim
    if not (force or already) and (form := unfit_form(entry.claim)):
        raise FailedPreconditionError(
            f"entry {entry.id!r} cannot be active: it is worded as {form}. "
            "Word it as a believer would state it, or force it if it is worded so already"
        )
