"""Wires the services into an engine in this process, or into a server."""
