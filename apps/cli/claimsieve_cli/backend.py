"""Turns a command's flags into the bank and the gateway that the runtime should open."""

from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from claimsieve import calls
from claimsieve.sentiment import DEFAULT_MODEL
from claimsieve_cli.terminal import say
from claimsieve_runtime.bank_files import BankFile, read_bank_file
from claimsieve_runtime.wiring import open_gateway

if TYPE_CHECKING:
    from claimsieve_workbench.question import Question


def bank_file(
    path: Path | None,
    claim_column: str | None,
    id_column: str | None,
    rating_column: str | None,
    encoding: str | None = None,
) -> BankFile | None:
    if path is None:
        return None
    return read_bank_file(
        path,
        say,
        claim_column=claim_column,
        id_column=id_column,
        rating_column=rating_column,
        encoding=encoding,
    )


def open_for(
    question: "Question", server: str | None, device: str | None, model: str
) -> AbstractAsyncContextManager[calls.GatewayService]:
    """Loads only the models that the question needs, and opens no stored bank."""
    claims = bool(question.claims)
    bank = None if server else BankFile("none", ())
    first = model if claims else question.sentiment_model or DEFAULT_MODEL
    return open_gateway(
        server, device, bank, first, retriever=claims, stance=claims or bool(question.sentiment)
    )
