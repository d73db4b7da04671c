"""The web console: pages rendered on the server, and one small script."""
