"""Applies an import: follows its source, keeps operators' edits, and holds back what may not go live."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from claimsieve import calls, limits
from claimsieve.errors import InvalidArgumentError
from claimsieve.types import Entry, FactCheck, State
from claimsieve_retriever.bank import caution, rules
from claimsieve_retriever.bank.edit import Edit
from claimsieve_retriever.bank.ratings import overall_rating

_ADDED_TO = ("state", "fact_checks", "examples", "counter_examples")


def import_entries(edit: Edit, request: calls.ImportEntriesRequest) -> calls.ImportEntriesResponse:
    given = _by_id(request.entries)
    targets = edit.merged_into(given)
    stored = edit.stored({*given, *targets.values()})
    removed = set() if request.overwrite else edit.deleted(given.keys() - stored.keys() - targets.keys())
    outcome: dict[str, Entry] = {}
    notes = []
    for entry_id, (position, row) in given.items():
        field, said = f"entries[{position}]", []
        target = targets.get(entry_id, entry_id)
        old = outcome.get(target) or stored.get(target)
        if entry_id in removed and not row.state:
            notes.append(calls.ImportNote(entry_id, row.claim, "left out: an operator removed it"))
            continue
        if entry_id in targets:
            row = Entry(target, fact_checks=row.fact_checks)
        entry = rules.checked(_combined(old, row, request.overwrite) if old else row, field)
        if old and (kept := _kept(old, row, entry, field)):
            said.append(f"kept an operator's {', '.join(kept)}")
        state, reason = _state(old, row, entry, request.overwrite)
        if state is State.ACTIVE and not (old and old.state is State.ACTIVE):
            state = request.hold_as or state
        if reason and state is not State.ACTIVE:
            said.append(f"{state}: {reason}")
        notes += [calls.ImportNote(target, entry.claim, message) for message in said]
        outcome[target] = replace(entry, state=state)
    changed = [entry for key, entry in outcome.items() if rules.differences(stored.get(key), entry)]
    created = sum(entry.id not in stored for entry in changed)
    changes = (rules.change_of(entry.id, stored.get(entry.id), entry) for entry in changed)
    if not request.validate_only:
        for entry in changed:
            edit.put(entry)
    return calls.ImportEntriesResponse(
        created,
        len(changed) - created,
        len(given) - len(changed),
        edit.revision,
        tuple(islice(changes, limits.CHANGES_SHOWN if request.validate_only else 0)),
        tuple(notes[: limits.CHANGES_SHOWN]),
    )


def newer_checks(old: Iterable[FactCheck], new: Sequence[FactCheck]) -> tuple[FactCheck, ...]:
    """A check replaces its earlier self. Those from other sources stay, and so does the order."""

    def source(check: FactCheck) -> str:
        return check.external_id or check.url or check.publisher

    renewed = {source(check) for check in new}
    return tuple(
        dict.fromkeys([*(check for check in old if check in new or source(check) not in renewed), *new])
    )


def _protected(old: Entry, row: Entry, overwrite: bool) -> set[str]:
    """A row that lists a field as edited was exported after that edit, so it is the later word."""
    return set() if overwrite else set(old.edited_fields) - set(row.edited_fields)


def _combined(old: Entry, row: Entry, overwrite: bool) -> Entry:
    given = rules.fields_set(row)
    taken = set(given) - _protected(old, row, overwrite) - set(_ADDED_TO)
    edited = (name for name in old.edited_fields if not (overwrite and name in given))
    entry = replace(
        rules.merged(old, row, taken),
        fact_checks=newer_checks(old.fact_checks, row.fact_checks),
        aliases=old.aliases + row.aliases,
        edited_fields=tuple(dict.fromkeys((*edited, *row.edited_fields))),
    )
    return rules.with_marks(entry, row.examples, row.counter_examples)


def _kept(old: Entry, row: Entry, entry: Entry, field: str) -> list[str]:
    names = [name for name in old.edited_fields if name not in _ADDED_TO and getattr(row, name)]
    wanted = rules.checked(rules.merged(entry, row, names), field) if names else entry
    return list(rules.differences(entry, wanted))


def _state(old: Entry | None, row: Entry, entry: Entry, overwrite: bool) -> tuple[State, str]:
    """The state, and the reason if that is not what the row asks for."""
    suggested, reason = caution.suggested(entry)
    now = old.state if old else None
    by_hand = bool(old and "state" in _protected(old, row, overwrite))
    rerated = bool(old and overall_rating(old.fact_checks) != overall_rating(entry.fact_checks))
    # The evidence for it has gone, whoever published it.
    if now is State.ACTIVE and rerated and caution.by_rating(entry)[1]:
        return suggested, reason
    if now and by_hand and not (now is State.ACTIVE and _newly_unfit(old, entry, reason)):
        return now, "kept an operator's state" if row.state not in (None, now) else reason
    if row.state is State.ACTIVE:
        vouched = "state" in row.edited_fields or (
            now is State.ACTIVE and not _newly_unfit(old, entry, reason)
        )
        return (State.ACTIVE, "") if vouched and not caution.rated_true(entry) else (suggested, reason)
    if row.state:
        return row.state, ""
    if old and now and caution.suggested(old)[0] is suggested:
        return now, reason
    return suggested, reason


def _newly_unfit(old: Entry | None, entry: Entry, reason: str) -> bool:
    return bool(old and reason and old.claim != entry.claim)


def _by_id(entries: Sequence[Entry]) -> dict[str, tuple[int, Entry]]:
    given: dict[str, tuple[int, Entry]] = {}
    for position, entry in enumerate(entries):
        entry = replace(entry, id=rules.entry_id(entry))
        rules.check_id(entry.id, f"entries[{position}].id")
        first, earlier = given.setdefault(entry.id, (position, entry))
        if earlier != entry:
            raise InvalidArgumentError(
                f"repeats the id of entries[{first}] with other values", f"entries[{position}]"
            )
    return given
