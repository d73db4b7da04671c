"""The stored bank: schema, migrations and edits."""
