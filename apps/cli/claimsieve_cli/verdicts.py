"""Classifies a file's rows, and lays the verdicts out."""

from collections.abc import Callable, Sequence

from claimsieve import calls, limits
from claimsieve.bulk import check_row, classify_all
from claimsieve.results import as_line, fact_check_urls, flat_columns, flat_row, narratives
from claimsieve.types import ClassifyOptions, Post
from claimsieve_cli import rows
from claimsieve_cli.notices import mention_bank, say_once
from claimsieve_cli.output import Layout, Line, excerpt


def _table_links(line: Line) -> list[str]:
    """Shortest first, so that a link is not overwritten by one that it starts with."""
    matches = (*line["matches"], *line["shadow_matches"])
    return sorted((url for match in matches for url in fact_check_urls(match)), key=len)


def _table_row(line: Line, text: str) -> list[str]:
    described = []
    for match in (*line["matches"], *line["shadow_matches"]):
        stance, quoted = match["stance"], match["evidence"]["text"]
        lead = "In shadow, " if match in line["shadow_matches"] else ""
        parts = [f"{lead}{stance} ({match['probabilities'][stance]:.2f}): {excerpt(match['claim'])}"]
        where = " in a link" if match["evidence"]["field"].startswith("links") else ""
        whole = quoted == text.strip() and not where
        parts.append("Evidence: the whole post" if whole else f"Evidence{where}: “{excerpt(quoted)}”")
        if match["correction"] and stance == "agree":
            parts.append(f"Correction: {excerpt(match['correction'])}")
        parts += [f"Fact-check: {url}" for url in fact_check_urls(match)]
        described.append("\n".join(parts))
    described += [
        f"{name}: {', '.join(narratives(signal)) or signal['label']}"
        for name, signal in line["signals"].items()
    ]
    verdict = line["verdict"] if line["score"] is None else f"{line['verdict']}\nscore {line['score']:.2f}"
    return [line["id"], verdict, excerpt(text), "\n\n".join(filter(None, (line["reason"], *described)))]


def layout(signals: Sequence[str] = ()) -> Layout:
    return Layout(
        flat_columns(signals),
        flat_row,
        {"id": 8, "verdict": 12, "post": None, "matches": None},
        _table_row,
        _table_links,
        json_only_fields=("matches", "threshold", "shadow_matches", "signals"),
    )


def _line(post: Post, response: calls.ClassifyResponse) -> Line:
    mention_bank(response.bank)
    if response.message:
        say_once(response.message)
    return as_line(response, post.time)


def classifying(
    gateway: calls.BatchService,
    chosen: ClassifyOptions,
    on_verdict: Callable[[Post, calls.ClassifyResponse], None] = lambda *_: None,
) -> rows.Job[Post]:
    async def answer(posts: list[Post]) -> list[Line]:
        responses = await classify_all(gateway, posts, chosen, say_once)
        for post, response in zip(posts, responses, strict=True):
            on_verdict(post, response)
        return list(map(_line, posts, responses))

    return rows.Job(check_row, limits.post_size, lambda post: post.text, answer)
