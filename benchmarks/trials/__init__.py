"""Trials of reliability on real servers. `make trial NAME=...` runs one; it fails if its target is missed."""
