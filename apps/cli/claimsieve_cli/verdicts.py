"""Classifies a file's rows, and lays the verdicts out."""

from dataclasses import replace

from claimsieve import calls, limits
from claimsieve.errors import error_for
from claimsieve.files import to_plain
from claimsieve.types import ClassifyOptions, Post
from claimsieve_cli import rows
from claimsieve_cli.notices import mention_bank
from claimsieve_cli.output import Layout, Line, excerpt


def _csv_row(line: Line) -> Line:
    match: Line = line["matches"][0] if line["matches"] else {"id": None, "evidence": {"text": None}}
    others = "|".join(other["id"] for other in line["matches"][1:])
    flat = {"match_id": match["id"], "evidence": match["evidence"]["text"], "other_match_ids": others}
    flat["shadow_match_ids"] = "|".join(
        other["id"] for other in line["shadow_matches"] if other["stance"] == "agree"
    )
    return {**match, **line, **flat, "bank": line["bank"]["name"]}


def _table_row(line: Line, text: str) -> list[str]:
    described = []
    for match in (*line["matches"], *line["shadow_matches"]):
        stance, quoted = match["stance"], match["evidence"]["text"]
        lead = "In shadow, " if match in line["shadow_matches"] else ""
        parts = [f"{lead}{stance} ({match['probabilities'][stance]:.2f}): {excerpt(match['claim'])}"]
        parts.append(
            "Evidence: the whole post" if quoted == text.strip() else f"Evidence: “{excerpt(quoted)}”"
        )
        if match["correction"] and stance == "agree":
            parts.append(f"Correction: {excerpt(match['correction'])}")
        described.append("\n".join(parts))
    verdict = line["verdict"] if line["score"] is None else f"{line['verdict']}\nscore {line['score']:.2f}"
    return [line["id"], verdict, excerpt(text), "\n\n".join(filter(None, (line["reason"], *described)))]


LAYOUT = Layout(
    [
        *("id", "verdict", "score", "reason"),
        *("match_id", "claim", "stance", "relevance", "evidence", "correction"),
        *("other_match_ids", "shadow_match_ids", "bank", "error"),
    ],
    _csv_row,
    {"id": 8, "verdict": 12, "post": None, "matches": None},
    _table_row,
)


def _sendable(post: Post) -> Post:
    """A request with no text is a mistake, but a row with none is a picture or a link: not assessed."""
    return post if post.text.strip() else replace(post, text="\N{ZERO WIDTH SPACE}")


def _line(result: calls.ClassifyResult) -> Line:
    if result.response is None:
        assert result.error is not None
        raise error_for(result.error.code, result.error.message)
    mention_bank(result.response.bank)
    names = ("verdict", "score", "matches", "reason", "threshold", "bank", "shadow_matches")
    return {name: to_plain(getattr(result.response, name)) for name in names}


def classifying(gateway: calls.GatewayService, chosen: ClassifyOptions) -> rows.Job[Post]:
    async def answer(posts: list[Post]) -> list[Line]:
        request = calls.BatchClassifyRequest(tuple(map(_sendable, posts)), chosen)
        return [_line(result) for result in (await gateway.batch_classify(request)).results]

    return rows.Job(
        lambda post: limits.check_post(_sendable(post)), limits.post_size, lambda post: post.text, answer
    )
