"""Opens the bank's database, SQLite or PostgreSQL. All that differs between the two is here."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import sqlalchemy as sa
from filelock import FileLock

from claimsieve.errors import FailedPreconditionError, InvalidArgumentError, UnavailableError
from claimsieve_retriever.bank.schema import LATEST_MIGRATION

MIGRATIONS = Path(__file__).parent / "migrations"

# Long enough to wait out another process's import of a large bank.
_BUSY_SECONDS = 120
# A database that has dropped off the network is noticed in seconds, where TCP alone takes many minutes.
_POSTGRES_DEFAULTS = {
    "connect_timeout": "3",
    "tcp_user_timeout": "10000",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "application_name": "claimsieve",
}
# JSON is stored unescaped, so that a search finds any letter in it.
_ENGINE: dict[str, Any] = {
    "hide_parameters": True,
    "json_serializer": partial(json.dumps, ensure_ascii=False),
}
_MIGRATION_LOCK = 0x636C61696D


class Database(ABC):
    local: ClassVar[bool]
    """Whether `version` can tell, at almost no cost, that nothing has changed."""
    engine: sa.Engine
    name: str
    """For messages. It has no password."""

    @contextmanager
    def connect(self, *, writing: bool = False) -> Iterator[sa.Connection]:
        """A reader sees one moment throughout. A writer sees what was committed before its lock."""
        try:
            with self.engine.connect() as connection:
                if not (writing or self.local):
                    connection.execution_options(isolation_level="REPEATABLE READ")
                yield connection
        except sa.exc.DataError:
            raise InvalidArgumentError("a value has a NUL character, or is out of range") from None
        except sa.exc.IntegrityError:
            raise
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            raise UnavailableError(f"the bank's database failed: {_cause(error)}") from None
        except UnicodeEncodeError as error:
            raise InvalidArgumentError(f"{error.object[:60]!a} is not valid UTF-8") from None

    def version(self) -> int | None:
        """A number that changes with every commit, if there is a cheap one."""
        return None

    @abstractmethod
    def upsert(self, table: sa.Table) -> Any:
        """An insert that takes `on_conflict_do_update`."""

    @abstractmethod
    def scrub(self, table: sa.Table) -> None:
        """Takes the table's deleted rows out of the database's files."""

    @abstractmethod
    def _migrating(self) -> Any:
        """A context that gives a transaction, to one process at a time."""

    def migrate(self) -> None:
        try:
            with self._migrating() as connection:
                _upgrade(connection, self.name)
        except sa.exc.DBAPIError as error:
            raise FailedPreconditionError(f"cannot open the bank at {self.name}: {_cause(error)}") from None


class _Sqlite(Database):
    local = True

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.name = str(path)
        self.engine = sa.create_engine(
            sa.URL.create("sqlite", database=self.name),
            connect_args={"timeout": _BUSY_SECONDS},
            **_ENGINE,
        )
        self._watcher: Any = None

        @sa.event.listens_for(self.engine, "connect")
        def configure(connection: Any, _: object) -> None:
            # The driver would open no transaction for reads or schema changes.
            connection.isolation_level = None
            for pragma in (
                "journal_mode = WAL",
                "synchronous = FULL",
                "foreign_keys = ON",
                "secure_delete = ON",
            ):
                connection.execute(f"PRAGMA {pragma}")

        @sa.event.listens_for(self.engine, "begin")
        def begin(connection: sa.Connection) -> None:
            connection.exec_driver_sql("BEGIN")

    def version(self) -> int:
        return int(self._watcher.execute("PRAGMA data_version").fetchall()[0][0])

    def upsert(self, table: sa.Table) -> Any:
        from sqlalchemy.dialects.sqlite import insert

        return insert(table)

    def scrub(self, table: sa.Table) -> None:
        with self.connect() as connection:
            driver: Any = connection.connection
            if driver.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]:
                raise UnavailableError("the database is too busy to clear its journal; purge again")

    @contextmanager
    def _migrating(self) -> Iterator[sa.Connection]:
        with FileLock(f"{self.name}.lock"), self.engine.begin() as connection:
            yield connection
        self._watcher = self.engine.raw_connection()


class _Postgres(Database):
    local = False

    def __init__(self, url: sa.URL) -> None:
        self.name = f"{url.host or url.query.get('host', '')}:{url.port or 5432}/{url.database or ''}"
        url = url.set(drivername="postgresql+psycopg", query=_POSTGRES_DEFAULTS | dict(url.query))
        self.engine = sa.create_engine(url, pool_pre_ping=True, **_ENGINE)

    def upsert(self, table: sa.Table) -> Any:
        from sqlalchemy.dialects.postgresql import insert

        return insert(table)

    def scrub(self, table: sa.Table) -> None:
        with self.connect(writing=True) as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT")
            connection.exec_driver_sql(f"VACUUM FULL {table.name}")

    @contextmanager
    def _migrating(self) -> Iterator[sa.Connection]:
        with self.engine.begin() as connection:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            yield connection


def open_database(home: Path, url: str = "") -> Database:
    """With its schema brought up to date."""
    database = _Postgres(_postgres_url(url)) if url else _Sqlite(home / "banks.sqlite")
    database.migrate()
    return database


def _postgres_url(text: str) -> sa.URL:
    try:
        url = sa.make_url(text)
        if url.get_backend_name() in ("postgresql", "postgres"):
            return url
    except (sa.exc.ArgumentError, ValueError):
        pass
    raise InvalidArgumentError(
        "must look like postgresql://USER:PASSWORD@HOST/NAME", "CLAIMSIEVE_DATABASE_URL"
    )


def _cause(error: Exception) -> str:
    return str(getattr(error, "orig", error)).partition("\n")[0]


def _upgrade(connection: sa.Connection, name: str) -> None:
    versioned = sa.inspect(connection).has_table("alembic_version")
    current = connection.scalar(sa.text("SELECT version_num FROM alembic_version")) if versioned else ""
    if current > LATEST_MIGRATION:
        raise FailedPreconditionError(f"{name} was written by a later claimsieve; upgrade to open it")
    if current < LATEST_MIGRATION:
        # Alembic takes a quarter of a second to import, and most starts have no use for it.
        from alembic import command
        from alembic.config import Config

        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")
