"""Classifies labelled posts with the command line, and counts who is said to spread the labelled claim."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from claimsieve.files import write_entries
from harness import Product, all_active, write_lines

Row = dict[str, str]

ROLES = {
    "spreaders caught": ("agree",),
    "debunkers accused": ("disagree",),
    "bystanders accused": ("discuss", "unrelated", "neither"),
}


def read_rows(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def write_rows(path: Path, rows: Iterable[dict]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


@dataclass(frozen=True)
class Judge:
    product: Product
    folder: Path
    flags: Sequence[str] = ()

    def answers(
        self, posts: Iterable[str], claims: Iterable[str], command: str = "classify"
    ) -> dict[str, dict]:
        """The command's line for each post, against a bank in which every claim is active."""
        posts = list(dict.fromkeys(posts))
        bank = self.folder / "bank.jsonl"
        write_entries(all_active(list(dict.fromkeys(claims))), bank)
        depth = ("--max-matches", 100, *self.flags) if command == "classify" else ("--top-k", 10)
        finished = self.product.run(
            *(command, "--format", "jsonl", *depth),
            *("--input", write_lines(self.folder / "posts.jsonl", "text", posts), "--bank", bank),
        )
        lines = finished.output.rstrip("\n").split("\n")
        return dict(zip(posts, map(json.loads, lines), strict=True))


def spread_claims(answer: dict) -> set[str]:
    return {_plain(match["claim"]) for match in answer["matches"] if match["stance"] == "agree"}


def spreads(answer: dict, claim: str) -> bool:
    return _plain(claim) in spread_claims(answer)


def share(flags: Iterable[bool]) -> str:
    flags = list(flags)
    return f"{sum(flags) / max(len(flags), 1):.1%} ({sum(flags)}/{len(flags)})"


def rates(rows: Sequence[Row], answers: dict[str, dict]) -> str:
    flags = [(row["stance"], spreads(answers[row["post"]], row["claim"])) for row in rows]
    return "  ".join(
        f"{role} {share(flag for stance, flag in flags if stance in stances)}"
        for role, stances in ROLES.items()
    )


def _plain(claim: str) -> str:
    return " ".join(claim.split())
