"""Named banks, their entries, and the log of revisions."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "banks",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("revision", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "entries",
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
    op.create_table(
        "revisions",
        sa.Column("bank", sa.Text, sa.ForeignKey("banks.name"), primary_key=True),
        sa.Column("revision", sa.BigInteger, primary_key=True),
        sa.Column("time", sa.DateTime(timezone=True), nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
    )
    op.create_table(
        "changes",
        sa.Column("bank", sa.Text, primary_key=True),
        sa.Column("revision", sa.BigInteger, primary_key=True),
        sa.Column("entry_id", sa.Text, primary_key=True),
        sa.Column("entry", sa.JSON(none_as_null=True)),
        sa.ForeignKeyConstraint(["bank", "revision"], ["revisions.bank", "revisions.revision"]),
    )
