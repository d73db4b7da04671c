"""A server's log, as text or as JSON lines."""

import json
import logging
import traceback
from datetime import UTC, datetime
from typing import Any

from claimsieve import caller


class _Text(logging.Formatter):
    def __init__(self, messages: bool) -> None:
        super().__init__()
        self._messages = messages

    def formatException(self, ei: Any) -> str:
        """An exception's message may quote a post, so by default only its class and place are logged."""
        if self._messages:
            return super().formatException(ei)
        return "".join([*traceback.format_tb(ei[2]), ei[0].__name__])

    def formatMessage(self, record: logging.LogRecord) -> str:
        request_id = caller.current.get().request_id
        return f"{record.message} (request {request_id})" if request_id else record.message


class _Json(_Text):
    def format(self, record: logging.LogRecord) -> str:
        who = caller.current.get()
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            "request_id": who.request_id,
            "trace_id": dict(who.trace).get("traceparent", "-").split("-")[1],
            "caller": who.name,
            **getattr(record, "fields", {}),
            "error": self.formatException(record.exc_info) if record.exc_info else "",
        }
        return json.dumps({key: value for key, value in line.items() if value != ""})


def configure(*, as_json: bool, error_messages: bool) -> None:
    """JSON is for collectors, and has a line for every call."""
    handler = logging.StreamHandler()
    handler.setFormatter((_Json if as_json else _Text)(error_messages))
    logging.basicConfig(handlers=[handler], force=True)
    for package in (
        "claimsieve.models",
        "claimsieve_cli",
        "claimsieve_gateway",
        "claimsieve_retriever",
        "claimsieve_runtime",
        *(["claimsieve"] * as_json),
    ):
        logging.getLogger(package).setLevel(logging.INFO)
