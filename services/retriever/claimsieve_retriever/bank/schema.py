"""The tables as the latest migration leaves them, and how an entry is laid out in them."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import date
from typing import Any

import sqlalchemy as sa

from claimsieve.types import Entry, FactCheck, Severity, State

LATEST_MIGRATION = "0001"

metadata = sa.MetaData()

banks = sa.Table(
    "banks",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("revision", sa.BigInteger, nullable=False),
)

entries = sa.Table(
    "entries",
    metadata,
    sa.Column("bank", sa.Text, sa.ForeignKey("banks.name"), primary_key=True),
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("revision", sa.BigInteger, nullable=False),
    sa.Column("claim", sa.Text, nullable=False),
    sa.Column("variants", sa.JSON, nullable=False),
    sa.Column("correction", sa.Text, nullable=False),
    sa.Column("tags", sa.JSON, nullable=False),
    sa.Column("severity", sa.Text),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("false_from", sa.Text),
    sa.Column("false_until", sa.Text),
    sa.Column("fact_checks", sa.JSON, nullable=False),
)

revisions = sa.Table(
    "revisions",
    metadata,
    sa.Column("bank", sa.Text, sa.ForeignKey("banks.name"), primary_key=True),
    sa.Column("revision", sa.BigInteger, primary_key=True),
    sa.Column("time", sa.DateTime(timezone=True), nullable=False),
    sa.Column("actor", sa.Text, nullable=False),
    sa.Column("action", sa.Text, nullable=False),
)

# Each entry as a revision left it, or NULL where the revision removed it.
changes = sa.Table(
    "changes",
    metadata,
    sa.Column("bank", sa.Text, primary_key=True),
    sa.Column("revision", sa.BigInteger, primary_key=True),
    sa.Column("entry_id", sa.Text, primary_key=True),
    sa.Column("entry", sa.JSON(none_as_null=True)),
    sa.ForeignKeyConstraint(["bank", "revision"], ["revisions.bank", "revisions.revision"]),
)


def to_row(entry: Entry) -> dict[str, Any]:
    return {
        "id": entry.id,
        "revision": entry.revision,
        "claim": entry.claim,
        "variants": entry.variants,
        "correction": entry.correction,
        "tags": entry.tags,
        "severity": entry.severity,
        "state": entry.state,
        "false_from": _iso(entry.false_from),
        "false_until": _iso(entry.false_until),
        "fact_checks": [asdict(check) | {"date": _iso(check.date)} for check in entry.fact_checks],
    }


def from_row(row: Mapping[Any, Any]) -> Entry:
    return Entry(
        id=row["id"],
        claim=row["claim"],
        variants=tuple(row["variants"]),
        correction=row["correction"],
        tags=tuple(row["tags"]),
        severity=Severity(row["severity"]) if row["severity"] else None,
        state=State(row["state"]),
        false_from=_day(row["false_from"]),
        false_until=_day(row["false_until"]),
        fact_checks=tuple(FactCheck(**check | {"date": _day(check["date"])}) for check in row["fact_checks"]),
        revision=row["revision"],
        etag=str(row["revision"]),
    )


def _iso(day: date | None) -> str | None:
    return day.isoformat() if day else None


def _day(text: str | None) -> date | None:
    return date.fromisoformat(text) if text else None
