"""Measures retrieval, verdicts and speed in each language, for docs/languages.md.

Usage: python benchmarks/languages_quality.py ASSEMBLED_FOLDER OUTPUT_FOLDER [PART...]
"""

import argparse
import random
import time
from collections import defaultdict
from pathlib import Path

from claimsieve import Client
from claimsieve.files import write_entries
from harness import Product, all_active, show
from verdicts import Judge, Row, rates, read_rows, share

EVERYDAY_POSTS = 300


def by_language(rows: list[Row]) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row["language"]].append(row)
    return dict(sorted(groups.items()))


def written(judge: Judge, assembled: Path) -> None:
    """Model-written posts, against the English claims and against their translations."""
    rows = read_rows(assembled / "languages-written-test.jsonl")
    answers = judge.answers((row["post"] for row in rows), (row["claim"] for row in rows))
    all_own, own_answers = [], {}
    for language, group in by_language(rows).items():
        own = [row | {"claim": row["translation"]} for row in group]
        own_answers |= judge.answers((row["post"] for row in own), (row["claim"] for row in own))
        all_own += own
        show(f"{language}, written, English bank", rates(group, answers))
        show(f"{language}, written, own bank", rates(own, own_answers))
    show("all written, English bank", rates(rows, answers))
    show("all written, own bank", rates(all_own, own_answers))


def real(judge: Judge, assembled: Path) -> None:
    rows = read_rows(assembled / "languages-real-test.jsonl")
    # A fact-checked post is listed twice, and the claim's two wordings must not share a bank.
    rows = [row for row in rows if row["claim"] == row.get("translation", row["claim"])]
    answers = judge.answers((row["post"] for row in rows), (row["claim"] for row in rows))
    for language, group in by_language(rows).items():
        show(f"{language}, real", rates(group, answers))
    show("MiDe22 in Turkish", rates([row for row in rows if row["post_ref"].startswith("mide22")], answers))


def retrieval(judge: Judge, assembled: Path) -> None:
    """Held-out CheckThat! 2025 posts, and the written ones, against the claims of every language at once."""
    checked, made_up = (
        read_rows(assembled / f"languages-{name}-test.jsonl") for name in ("checked", "written")
    )
    made_up = [row for row in made_up if row["stance"] != "unrelated"]
    others = [
        row
        for split in ("train", "validation")
        for row in read_rows(assembled / f"languages-checked-{split}.jsonl")
    ]
    claims = [row["claim"] for row in (*checked, *made_up, *others) if len(row["claim"]) < 2_000]
    answers = judge.answers((row["post"] for row in (*checked, *made_up)), claims, "retrieve")
    for name, rows in (("real, own language", checked), ("written, English claim", made_up)):
        for language, group in by_language(rows).items():
            found = defaultdict(bool)
            for row in group:
                top = [match["claim"].split() for match in answers[row["post"]].get("matches", ())]
                found[row["post"]] |= row["claim"].split() in top
            show(f"{language}, success@10 among {len(set(claims)):,}, {name}", share(found.values()))


def everyday(judge: Judge, assembled: Path) -> None:
    """False alarms and speed, through a server with the starter claims and those of the written posts."""
    groups = by_language(read_rows(assembled / "languages-everyday-test.jsonl"))
    topical = by_language(read_rows(assembled / "languages-written-test.jsonl"))
    claims = sorted({row["claim"] for rows in topical.values() for row in rows})
    starter = read_rows(
        Path(__file__).parents[1] / "services/retriever/claimsieve_retriever/bank/starter.jsonl"
    )
    path = judge.folder / "bank.jsonl"
    write_entries(all_active([*(row["claim"] for row in starter), *claims]), path)
    with judge.product.serving("--bank", path) as (address, _), Client(address, timeout=600) as client:
        client.classify("Las vacunas causan autismo, lo sabe todo el mundo.")

        def timed(rows: list[Row]) -> tuple[list[str], str]:
            start = time.perf_counter()
            results = client.classify_batch([row["post"] for row in rows])
            rate = len(rows) / (time.perf_counter() - start)
            return [result.response.verdict for result in results], f"{rate:.0f}"

        for language, rows in groups.items():
            verdicts, rate = timed(random.Random(0).sample(rows, min(len(rows), EVERYDAY_POSTS)))
            alarms, unread = (
                share(verdict == name for verdict in verdicts) for name in ("spreads", "not_assessed")
            )
            rates_a_second = f"{rate} everyday and {timed(topical[language])[1]} on-topic posts a second"
            show(f"{language}, everyday", f"spreads {alarms}  not assessed {unread}  {rates_a_second}")


PARTS = {part.__name__: part for part in (written, real, retrieval, everyday)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assembled", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("parts", nargs="*", help=f"Any of {', '.join(PARTS)}; all by default.")
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    for name in options.parts or PARTS:
        PARTS[name](Judge(Product(options.output / "home"), options.output), options.assembled)
