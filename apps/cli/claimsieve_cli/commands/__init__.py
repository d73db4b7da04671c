"""One module a command. Slow imports sit inside the commands, so that --help and --server start quickly."""
