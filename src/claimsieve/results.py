"""A post's result, and its flat form: the columns of the command line's CSV and of `claimsieve.table`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from operator import attrgetter
from typing import Any, Self

from claimsieve.calls import ClassifyResponse

Line = Mapping[str, Any]
"""A result as JSON's own types."""

_MOST_LINKS = 3
_response_values = attrgetter(*(field.name for field in fields(ClassifyResponse)))


@dataclass(frozen=True, slots=True)
class Result(ClassifyResponse):
    time: datetime | None = None
    """The post's own."""
    error: str = ""
    """Why the post could not be used. Its verdict is then `not_assessed`."""

    @classmethod
    def from_response(cls, response: ClassifyResponse, time: datetime | None) -> Self:
        values: tuple[Any, ...] = (*_response_values(response), time)
        return cls(*values)


def as_line(response: ClassifyResponse, time: datetime | None) -> dict[str, Any]:
    """Without the id. Most posts have no match, so only the parts that are there go through `to_plain`."""
    bank = response.bank
    return {
        "verdict": response.verdict.value,
        "score": response.score,
        "matches": _plain(response.matches) if response.matches else [],
        "reason": response.reason and response.reason.value,
        "threshold": response.threshold,
        "bank": {name: getattr(bank, name) for name in bank.__slots__},
        "shadow_matches": _plain(response.shadow_matches) if response.shadow_matches else [],
        "signals": _plain(response.signals) if response.signals else {},
        "language": response.language,
        "message": response.message,
        "author": response.author,
        "time": time and time.isoformat(),
    }


def flat_columns(signals: Iterable[str] = ()) -> list[str]:
    return [
        *("id", "verdict", "score", "reason"),
        *("match_id", "claim", "stance", "relevance", "evidence", "correction"),
        *("other_match_ids", "shadow_match_ids", "bank", "error"),
        *(f"signals.{name}.{part}" for name in dict.fromkeys(signals) for part in ("label", "narratives")),
        *("language", "message", "fact_check_url", "severity", "tags", "author", "time"),
    ]


def flat_row(line: Line) -> Line:
    """The verdict with its deciding match. It has other keys too, and lacks the columns that are empty."""
    match: Line = line["matches"][0] if line["matches"] else {"id": None, "evidence": {"text": None}}
    others = "|".join(other["id"] for other in line["matches"][1:])
    flat = {"match_id": match["id"], "evidence": match["evidence"]["text"], "other_match_ids": others}
    flat["fact_check_url"] = next(iter(fact_check_urls(match)), None)
    flat["tags"] = "|".join(match.get("tags", ()))
    flat["shadow_match_ids"] = "|".join(
        other["id"] for other in line["shadow_matches"] if other["stance"] == "agree"
    )
    for name, signal in line["signals"].items():
        flat |= {
            f"signals.{name}.label": signal["label"],
            f"signals.{name}.narratives": "|".join(narratives(signal)),
        }
    return {**match, **line, **flat, "bank": line["bank"]["name"]}


def table(results: Iterable[Result]) -> dict[str, list[Any]]:
    """Lists by column name, which `pandas.DataFrame`, `polars.DataFrame` and `pyarrow.table` all take."""
    columns: dict[str, list[Any]] = {}
    for result in results:
        columns = columns or {name: [] for name in flat_columns(result.signals)}
        row = flat_row({"id": result.id, "error": result.error, **as_line(result, result.time)})
        for name, values in columns.items():
            values.append(None if (value := row.get(name)) == "" else value)
    return columns or {name: [] for name in flat_columns()}


def fact_check_urls(match: Line) -> Sequence[str]:
    """The first few that are safe to show as links."""
    if not match.get("fact_checks"):
        return ()
    from claimsieve.identifiers import is_web_address

    urls = dict.fromkeys(check["url"] for check in match["fact_checks"])
    return list(filter(is_web_address, urls))[:_MOST_LINKS]


def narratives(signal: Line) -> list[str]:
    return [f"{item['label']} {item['name']}" for item in signal["narratives"]]


def _plain(value: object) -> object:
    # The file readers take longer to import than the whole client.
    from claimsieve.files import to_plain

    return to_plain(value)
