"""Reads the public sets: the rows that pairs/ refers to, and the sets that come with their own labels."""

import csv
import gzip
import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

Row = dict[str, str]

# SemEval's targets as claims: wordings in favour, then against. The test split is scored on the first.
SEMEVAL_CLAIMS = {
    "Atheism": (
        [
            "Atheism is right: there is no God.",
            "Atheism is a good thing.",
            "Religion does more harm than good.",
        ],
        ["God exists, and faith in him is good.", "Atheism is wrong."],
    ),
    "Climate Change is a Real Concern": (
        [
            "Climate change is a real concern.",
            "Global warming is real and serious.",
            "We must act on climate change.",
        ],
        ["Climate change is nothing to worry about.", "Global warming is a hoax."],
    ),
    "Feminist Movement": (
        ["The feminist movement is a good thing.", "Feminism deserves support.", "We need feminism."],
        ["Feminism is harmful.", "The feminist movement is not needed."],
    ),
    "Hillary Clinton": (
        [
            "Hillary Clinton should be president.",
            "Hillary Clinton is a good candidate.",
            "Hillary Clinton deserves support.",
        ],
        ["Hillary Clinton is unfit to be president.", "Hillary Clinton should not be elected."],
    ),
    "Legalization of Abortion": (
        [
            "Abortion should be legal.",
            "The legalization of abortion is right.",
            "Women should be free to have an abortion.",
        ],
        ["Abortion should be banned.", "Abortion is wrong."],
    ),
}
_WARMING = (
    ["Global warming is a serious concern.", "Humans are causing dangerous climate change."],
    ["Climate change is exaggerated.", "There is no climate crisis."],
)
_OPPOSITE = {"agree": "disagree", "disagree": "agree"}


class Public:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def open(self, name: str, encoding: str = "utf-8") -> TextIO:
        opener: Any = gzip.open if name.endswith(".gz") else open
        return opener(self.folder / name, "rt", encoding=encoding, newline="")

    def table(self, name: str, encoding: str = "utf-8", **dialect: Any) -> list[Row]:
        with self.open(name, encoding) as file:
            return list(csv.DictReader(file, **dialect))

    def lines(self, name: str) -> list[str]:
        with self.open(name) as file:
            return file.read().rstrip("\n").split("\n")

    def objects(self, name: str) -> list[Any]:
        return [json.loads(line) for line in self.lines(name)]

    def document(self, name: str) -> Any:
        with self.open(name) as file:
            return json.load(file)

    def texts(self) -> dict[str, str]:
        """By the references used in pairs/: a set's name, then the row's id or else its line number."""
        claims, checkthat = "claim_lists", "checkthat2020_task2"
        by_id = {
            "constraint-train": (self.table("constraint2021/Constraint_Train.csv.gz"), "id", "tweet"),
            "constraint-val": (self.table("constraint2021/Constraint_Val.csv.gz"), "id", "tweet"),
            "checkthat-train": (
                self.table(f"{checkthat}/train/tweets.queries.tsv", delimiter="\t"),
                "",
                "tweet_content",
            ),
            "checkthat": (self.checkthat_claims(), "", "vclaim"),
            "checkthat-title": (self.checkthat_claims(), "", "title"),
            "covmis": (self.table(f"{claims}/covmis/misinformation.csv"), "mid", "mis"),
        }
        by_line = {
            "ira": [row["text"] for row in self.objects("ira_trolls/sample.jsonl.gz")],
            "rumoureval": [row["text"] for row in self.objects("rumoureval/rumoureval2017.jsonl.gz")],
            "stanceosaurus": [
                row["claim"] for row in self.objects(f"{claims}/stanceosaurus_en_claims.jsonl")
            ],
            "emoji": self.everyday()[0],
        }
        texts = {f"{name}:{row[key]}": row[text] for name, (rows, key, text) in by_id.items() for row in rows}
        texts |= {
            f"{name}:{line}": text for name, rows in by_line.items() for line, text in enumerate(rows, 1)
        }
        vaccines = self.document(f"{claims}/vaccinelies_covid19/misinfo.json")
        return texts | {f"vaccinelies:{key}": row["text"] for key, row in vaccines.items()}

    def everyday(self) -> tuple[list[str], list[str]]:
        """Tweets to fit on, and the last 5,000, which are for reporting only."""
        tweets = self.lines("tweeteval/emoji/train_text.txt.gz")
        return tweets[:-5_000], tweets[-5_000:]

    def checkthat_claims(self) -> list[Row]:
        return self.table("checkthat2020_task2/verified_claims.docs.tsv.gz", delimiter="\t")

    def checkthat_matches(self, split: str) -> list[tuple[str, str]]:
        """(tweet id, claim id)"""
        rows = map(str.split, self.lines(f"checkthat2020_task2/{split}/tweet-vclaim-pairs.qrels"))
        return [(row[0], row[2]) for row in rows]

    def semeval(self, name: str) -> Iterator[tuple[str, str, str]]:
        """(tweet, target, stance)"""
        for row in self.table(f"semeval2016_task6/{name}", "latin-1", delimiter="\t", quoting=csv.QUOTE_NONE):
            if row["Target"] in SEMEVAL_CLAIMS:
                stance = {"FAVOR": "agree", "AGAINST": "disagree", "NONE": "none"}[row["Stance"]]
                yield row["Tweet"].replace("#SemST", "").strip(), row["Target"], stance

    def labelled(self, rumours: dict[str, str], chance: random.Random) -> Iterator[Row]:
        """Training pairs with the sets' own labels. `rumours` words RumourEval's source tweets as claims."""

        def worded(
            post: str, wordings: tuple[list[str], list[str]], stance: str, source: str
        ) -> Iterator[Row]:
            yield {"post": post, "claim": chance.choice(wordings[0]), "stance": stance, "source": source}
            against = chance.random() < 0.5
            flipped = _OPPOSITE.get(stance, stance) if against else stance
            yield {
                "post": post,
                "claim": chance.choice(wordings[against]),
                "stance": flipped,
                "source": source,
            }

        for tweet, target, stance in self.semeval("trainingdata-all-annotations.txt.gz"):
            yield from worded(tweet, SEMEVAL_CLAIMS[target], stance, "semeval")
        for row in self.table("gwsd/GWSD.tsv.gz", delimiter="\t"):
            votes = [row[f"worker_{number}"] for number in range(8)]
            vote = max(sorted(set(votes)), key=votes.count)
            if row["in_held_out_test"] == "False" and votes.count(vote) >= 6:
                stance = {"agrees": "agree", "disagrees": "disagree", "neutral": "none"}[vote]
                yield chance.choice(list(worded(row["sentence"], _WARMING, stance, "gwsd")))
        yield from self._replies(rumours, chance)
        yield from chance.sample(list(self._perspectives()), 1_500)
        for row in self.objects("climate_fever/climate-fever.jsonl.gz"):
            for evidence in row["evidences"]:
                stance = {"SUPPORTS": "agree", "REFUTES": "disagree"}.get(evidence["evidence_label"])
                if stance and evidence["entropy"] == 0 and (stance == "disagree" or chance.random() < 0.3):
                    yield {
                        "post": evidence["evidence"],
                        "claim": row["claim"],
                        "stance": stance,
                        "source": "climate-fever",
                    }

    def _replies(self, rumours: dict[str, str], chance: random.Random) -> Iterator[Row]:
        rows = self.objects("rumoureval/rumoureval2017.jsonl.gz")
        claims = {
            row["id"]: rumours.get(f"rumoureval:{line}")
            for line, row in enumerate(rows, 1)
            if row["is_source"]
        }
        stances = {"support": "agree", "deny": "disagree", "query": "none", "comment": "none"}
        for row in rows:
            claim = claims.get(row["source_id"])
            direct = row["split"] == "train" and row["parent_id"] == row["source_id"] and not row["is_source"]
            if claim and direct and (row["label"] != "comment" or chance.random() < 0.5):
                pair = {"post": row["text"], "context": row["source_text"], "claim": claim}
                yield pair | {"stance": stances[row["label"]], "source": "rumoureval"}

    def _perspectives(self) -> Iterator[Row]:
        splits = self.document("perspectrum/dataset_split_v1.0.json")
        texts = {
            row["pId"]: row["text"] for row in self.document("perspectrum/perspective_pool_v1.0.json.gz")
        }
        for claim in self.document("perspectrum/perspectrum_with_answers_v1.0.json.gz"):
            for cluster in claim["perspectives"] if splits.get(str(claim["cId"])) == "train" else ():
                if stance := {"SUPPORT": "agree", "UNDERMINE": "disagree"}.get(cluster["stance_label_5"]):
                    pair = {"post": texts[cluster["pids"][0]], "claim": claim["text"]}
                    yield pair | {"stance": stance, "source": "perspectrum"}
