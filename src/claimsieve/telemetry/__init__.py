"""Metrics, traces and logs of a server's calls. None of them holds a post's text or a token."""
