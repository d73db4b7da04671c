"""The gateway: the public API, which chains retrieval and stance into a verdict."""
