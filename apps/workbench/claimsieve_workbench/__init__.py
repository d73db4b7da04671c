"""The analyst's workbench: search, summaries and the web console. It is a client of the gateway."""
