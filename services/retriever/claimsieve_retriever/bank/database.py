"""Opens the bank's database and brings its schema up to date."""

from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock

from claimsieve.errors import FailedPreconditionError
from claimsieve_retriever.bank.schema import LATEST_MIGRATION

MIGRATIONS = Path(__file__).parent / "migrations"

# Long enough to wait out another process's import of a large bank.
_BUSY_SECONDS = 120


def open_database(path: Path) -> sa.Engine:
    path.parent.mkdir(parents=True, exist_ok=True)
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)), connect_args={"timeout": _BUSY_SECONDS}
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        # The driver would open no transaction for reads or schema changes.
        connection.isolation_level = None
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA foreign_keys = ON")

    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    try:
        with FileLock(f"{path}.lock"), engine.begin() as connection:
            _migrate(connection, path)
    except sa.exc.DatabaseError as error:
        raise FailedPreconditionError(f"cannot open the bank at {path}: {error.orig}") from None
    return engine


def _migrate(connection: sa.Connection, path: Path) -> None:
    versioned = sa.inspect(connection).has_table("alembic_version")
    current = connection.scalar(sa.text("SELECT version_num FROM alembic_version")) if versioned else ""
    if current > LATEST_MIGRATION:
        raise FailedPreconditionError(f"{path} was written by a later claimsieve; upgrade to open it")
    if current < LATEST_MIGRATION:
        # Alembic takes a quarter of a second to import, and most starts have no use for it.
        from alembic import command
        from alembic.config import Config

        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")
