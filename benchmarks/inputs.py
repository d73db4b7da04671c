"""Writes the files that docs/signals.md, contrast.md, adaptation.md and search.md are measured on.

Usage: python benchmarks/inputs.py PUBLIC_DATA_FOLDER OUTPUT_FOLDER
"""

import csv
import json
import random
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "training"))
from public import Public
from sentiment import marked

POLITICAL = (
    "Hillary Clinton",
    "Legalization of Abortion",
    "Feminist Movement",
    "Climate Change is a Real Concern",
)


def files(public: Public) -> dict[str, list[dict]]:
    train, test = (
        [
            {
                "text": row["Tweet"].replace("#SemST", "").strip(),
                "target": row["Target"],
                "label": row["Stance"],
            }
            for row in public.table(
                f"semeval2016_task6/{name}", "latin-1", delimiter="\t", quoting=csv.QUOTE_NONE
            )
        ]
        for name in ("trainingdata-all-annotations.txt.gz", "testdata-all-annotations.txt")
    )
    with public.open("ira_trolls/sample.jsonl.gz") as file:
        trolls = [
            {"text": row["text"], "label": "troll", "account": row["author"]} for row in map(json.loads, file)
        ]
    others = [{"text": row["text"], "label": "other"} for row in train + test if row["target"] in POLITICAL]
    checkthat = public.table("checkthat2020_task2/train/tweets.queries.tsv", delimiter="\t")
    return {
        "constraint-train": [
            {"text": row["tweet"], "label": row["label"]}
            for name in ("Train", "Val")
            for row in public.table(f"constraint2021/Constraint_{name}.csv.gz")
        ],
        "trolls": trolls,
        "political": others,
        # As many of each, so that chance is 50%.
        "trolls-or-not": random.Random(0).sample(trolls, len(others)) + others,
        "unlabelled": [{"text": row["tweet_content"]} for row in checkthat]
        + [{"text": row["text"]} for row in trolls + others],
        "clinton": [row for row in test if row["target"] == "Hillary Clinton"],
        "spears": [
            row for row in marked(public, "dong2014_twitter/test.raw") if row["target"] == "britney spears"
        ],
    }


if __name__ == "__main__":
    output = Path(sys.argv[2])
    output.mkdir(parents=True, exist_ok=True)
    for name, rows in files(Public(Path(sys.argv[1]))).items():
        (output / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
