"""Reads and writes stored banks. Every write is one transaction and one logged revision."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.dialects.sqlite import insert

from claimsieve.errors import InvalidArgumentError, UnavailableError
from claimsieve.types import DEFAULT_BANK, Bank, Entry
from claimsieve_retriever.bank.database import open_database
from claimsieve_retriever.bank.rules import no_bank
from claimsieve_retriever.bank.schema import banks, changes, entries, from_row, revisions, to_row

# Well under every database's limit on a statement's parameters.
_IDS_A_STATEMENT = 5_000
_REVISIONS = sa.select(banks.c.name, banks.c.revision)


@dataclass(frozen=True, slots=True)
class Delta:
    revision: int
    entries: Mapping[str, Entry | None]
    """By id; None for one that was removed."""


class Edit:
    """A bank that is locked for one revision."""

    def __init__(self, connection: sa.Connection, bank: str, revision: int) -> None:
        self._connection = connection
        self._bank = bank
        self.revision = revision
        self.pending: dict[str, Entry | None] = {}

    def stored(self, ids: Sequence[str]) -> dict[str, Entry]:
        return _entries(self._connection, self._bank, ids)

    def put(self, entry: Entry) -> Entry:
        self.pending[entry.id] = entry = replace(entry, revision=self.revision, etag=str(self.revision))
        return entry

    def remove(self, entry_id: str) -> None:
        self.pending[entry_id] = None


class BankStore:
    def __init__(self, home: Path) -> None:
        self._engine = open_database(home / "banks.sqlite")
        self._watcher = self._engine.raw_connection()
        self._seen: tuple[int, dict[str, int]] | None = None

    def revisions(self) -> Mapping[str, int]:
        """Cheap enough to ask on every call: the query runs only after some connection has committed."""
        cursor = self._watcher.cursor()
        cursor.execute("PRAGMA data_version")
        version = cursor.fetchall()[0][0]
        if self._seen is None or self._seen[0] != version:
            with self._connect() as connection:
                self._seen = (version, dict(connection.execute(_REVISIONS).all()))
        return self._seen[1]

    def banks(self) -> list[Bank]:
        count = sa.select(sa.func.count()).where(entries.c.bank == banks.c.name).scalar_subquery()
        with self._connect() as connection:
            return [
                Bank(*row) for row in connection.execute(_REVISIONS.add_columns(count).order_by(banks.c.name))
            ]

    def get(self, bank: str, entry_id: str) -> Entry | None:
        with self._connect() as connection:
            return _entries(connection, bank, [entry_id]).get(entry_id)

    def page(self, bank: str, after_id: str, size: int) -> list[Entry]:
        query = entries.select().where(entries.c.bank == bank, entries.c.id > after_id)
        with self._connect() as connection:
            _revision(connection, bank)
            return [
                from_row(row)
                for row in connection.execute(query.order_by(entries.c.id).limit(size)).mappings()
            ]

    def since(self, bank: str, revision: int) -> Delta:
        with self._connect() as connection:
            latest = _revision(connection, bank)
            if revision == 0:
                rows = connection.execute(entries.select().where(entries.c.bank == bank)).mappings()
                return Delta(latest, {row["id"]: from_row(row) for row in rows})
            log = sa.select(changes.c.entry_id, changes.c.entry).order_by(changes.c.revision)
            later = connection.execute(log.where(changes.c.bank == bank, changes.c.revision > revision))
            return Delta(latest, {entry_id: from_row(row) if row else None for entry_id, row in later})

    @contextmanager
    def edit(self, bank: str, actor: str, action: str) -> Iterator[Edit]:
        """An edit that raises, or that leaves nothing pending, changes nothing and makes no revision."""
        with self._connect() as connection:
            # Writing first takes the lock, so what the edit then reads stays true until it commits.
            bump = insert(banks).values(name=bank, revision=1)
            bump = bump.on_conflict_do_update(
                index_elements=["name"], set_={"revision": banks.c.revision + 1}
            )
            edit = Edit(connection, bank, connection.execute(bump.returning(banks.c.revision)).scalar_one())
            yield edit
            if not edit.pending:
                return
            key = {"bank": bank, "revision": edit.revision}
            connection.execute(
                revisions.insert().values(**key, time=datetime.now(UTC), actor=actor, action=action)
            )
            for ids in _in_parts(list(edit.pending)):
                rows = {entry_id: to_row(entry) for entry_id in ids if (entry := edit.pending[entry_id])}
                connection.execute(entries.delete().where(entries.c.bank == bank, entries.c.id.in_(ids)))
                if rows:
                    connection.execute(entries.insert(), [row | key for row in rows.values()])
                logged = [{"entry_id": entry_id, "entry": rows.get(entry_id), **key} for entry_id in ids]
                connection.execute(changes.insert(), logged)
            connection.commit()

    @contextmanager
    def _connect(self) -> Iterator[sa.Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except sa.exc.OperationalError as error:
            raise UnavailableError(f"the bank's database failed: {error.orig}") from None
        except UnicodeEncodeError as error:
            raise InvalidArgumentError(f"{error.object[:60]!a} is not valid UTF-8") from None


def _revision(connection: sa.Connection, bank: str) -> int:
    revision: int | None = connection.scalar(sa.select(banks.c.revision).where(banks.c.name == bank))
    if revision is None and bank != DEFAULT_BANK:
        raise no_bank(bank)
    return revision or 0


def _in_parts(ids: Sequence[str]) -> Iterator[Sequence[str]]:
    return (ids[start : start + _IDS_A_STATEMENT] for start in range(0, len(ids), _IDS_A_STATEMENT))


def _entries(connection: sa.Connection, bank: str, ids: Sequence[str]) -> dict[str, Entry]:
    queries = (
        entries.select().where(entries.c.bank == bank, entries.c.id.in_(part)) for part in _in_parts(ids)
    )
    return {row["id"]: from_row(row) for query in queries for row in connection.execute(query).mappings()}
