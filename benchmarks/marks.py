"""What ten marks on an entry do to its F1 on other posts.

Usage: python benchmarks/marks.py PUBLIC_DATA_FOLDER

The entries are the 24 claims of ARC with the most agreeing forum posts. No model here was trained on ARC.
Each claim's labelled posts, with ten unrelated ones, are cut in two. The first half is searched and its ten
least certain posts are marked by their labels. The second half is scored before and after.
"""

import asyncio
import random
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from claimsieve import calls
from claimsieve.types import Example, Post, Stance
from claimsieve_lab.labelled import LabelledPair, read_labelled
from claimsieve_runtime import wiring
from claimsieve_runtime.bank_files import BankFile
from claimsieve_workbench.pile import Pile
from claimsieve_workbench.question import Question
from claimsieve_workbench.search import Finding, search
from harness import show

ENTRIES = 24
MARKS = 10
UNRELATED = 10
MOST_POSTS = 50


def pools(data: Path) -> list[list[LabelledPair]]:
    by_claim = defaultdict(dict)
    for name in ("arc_stances_train.csv.gz", "arc_stances_test.csv"):
        for item in read_labelled(data / "arc" / name, bodies=data / "arc/arc_bodies.csv.gz").pairs:
            by_claim[item.pair.claim][item.pair.post] = item
    chance, found = random.Random(0), []
    claims = [chance.sample(list(items.values()), len(items)) for items in by_claim.values()]
    for items in sorted(claims, key=lambda items: -sum(item.stance is Stance.AGREE for item in items))[
        :ENTRIES
    ]:
        pool = [item for item in items if item.stance is not Stance.UNRELATED][:MOST_POSTS]
        pool += [item for item in items if item.stance is Stance.UNRELATED][:UNRELATED]
        found.append(chance.sample(pool, len(pool)))
    return found


async def judged(
    gateway: calls.GatewayService, items: list[LabelledPair], question: Question
) -> list[Finding]:
    with tempfile.TemporaryDirectory() as cache:
        pile = Pile([Post(item.pair.post) for item in items], Path(cache))
        return [found async for batch in search(gateway, pile, question) for found in batch]


def tally(items: list[LabelledPair], findings: list[Finding]) -> list[int]:
    """Right hits, all hits, agreeing posts, and disagreeing posts that are hits."""
    hits = [items[found.row].stance for found in findings if found.hit]
    return [
        hits.count(Stance.AGREE),
        len(hits),
        sum(item.stance is Stance.AGREE for item in items),
        hits.count(Stance.DISAGREE),
    ]


async def main(data: Path) -> None:
    gateway, rows = (await wiring.local_services(bank=BankFile("none", ()))).gateway, []
    for pool in pools(data):
        seen, unseen, question = pool[::2], pool[1::2], Question(agrees_with=(pool[0].pair.claim,))
        reviewed = sorted(await judged(gateway, seen, question), key=lambda found: abs(found.margin))[:MARKS]
        right, wrong = (
            tuple(
                Example("", found.post.text)
                for found in reviewed
                if (seen[found.row].stance is Stance.AGREE) == side
            )
            for side in (True, False)
        )
        marked = replace(question, examples=right, counter_examples=wrong)
        rows.append([tally(unseen, await judged(gateway, unseen, asked)) for asked in (question, marked)])
    right, hits, wanted, accused = np.moveaxis(np.array(rows), -1, 0)
    f1 = 2 * right / (hits + wanted)
    gains = f1[:, 1] - f1[:, 0]
    resampled = np.random.default_rng(0).choice(gains, (2_000, len(gains))).mean(axis=1)
    show("mean F1, before and after", (100 * f1.mean(axis=0)).round(1))
    show(
        "its gain, with a 95% interval",
        f"{100 * gains.mean():.1f} {(100 * np.percentile(resampled, [2.5, 97.5])).round(1)}",
    )
    show("entries better, the same, worse", [int((np.sign(gains) == sign).sum()) for sign in (1, 0, -1)])
    show("precision", (100 * right.sum(axis=0) / hits.sum(axis=0)).round(1))
    show("recall", (100 * right.sum(axis=0) / wanted.sum(axis=0)).round(1))
    show("disagreeing posts flagged", accused.sum(axis=0))


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
