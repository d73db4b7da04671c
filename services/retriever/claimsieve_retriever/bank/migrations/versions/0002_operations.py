"""Thresholds, marked posts, merged ids and operators' edits."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("banks", sa.Column("lineage", sa.Text, nullable=False, server_default=""))
    op.add_column("entries", sa.Column("threshold", sa.Double))
    for name in ("examples", "counter_examples", "aliases", "edited_fields"):
        op.add_column("entries", sa.Column(name, sa.JSON, nullable=False, server_default="[]"))
    if op.get_bind().dialect.name == "postgresql":
        for table, column in (("entries", "id"), ("changes", "entry_id")):
            op.alter_column(table, column, type_=sa.Text(collation="C"))
    op.create_index("changes_by_entry", "changes", ["bank", "entry_id", "revision"])
    op.create_table(
        "aliases",
        sa.Column("bank", sa.Text, sa.ForeignKey("banks.name"), primary_key=True),
        sa.Column("alias", sa.Text, primary_key=True),
        sa.Column("entry_id", sa.Text, nullable=False),
    )
    op.create_table(
        "posts",
        sa.Column("bank", sa.Text, sa.ForeignKey("banks.name"), primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
    )
    op.create_index("posts_by_id", "posts", ["bank", "id"])
