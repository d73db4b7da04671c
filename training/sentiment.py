"""Writes the files that the `sentiment` model is trained and measured on.

Usage: python training/sentiment.py PUBLIC_DATA_FOLDER OUTPUT_FOLDER

Tweets are what it will read, so they are all used, twice, and then once more alone. Reviews are sampled.
"""

import csv
import json
import random
import sys
from pathlib import Path
from xml.etree import ElementTree

from public import Public, Row

BY_SIGN = {"-1": "negative", "0": "neutral", "1": "positive"}
THREE = ("negative", "neutral", "positive")
FIVE = ("negative", "negative", "neutral", "positive", "positive")


def lines(public: Public, name: str) -> list[str]:
    with public.open(name) as file:
        return [line.strip() for line in file.read().strip().split("\n")]


def marked(public: Public, name: str) -> list[Row]:
    """Three lines a post: the text with $T$ for the target, the target, and the sign."""
    found = lines(public, f"absa/{name}")
    return [
        {"text": text.replace("$T$", target), "target": target, "sentiment": BY_SIGN[sign]}
        for text, target, sign in zip(found[::3], found[1::3], found[2::3], strict=True)
    ]


def mams(public: Public) -> list[Row]:
    with public.open("absa/mams/train.xml.gz") as file:
        sentences = ElementTree.parse(file).iter("sentence")
    return [
        {"text": sentence.findtext("text"), "target": term.get("term"), "sentiment": term.get("polarity")}
        for sentence in sentences
        for term in sentence.iter("aspectTerm")
    ]


def tweeteval(public: Public, texts: str, labels: str) -> list[Row]:
    both = (lines(public, f"tweeteval/sentiment/{name}") for name in (texts, labels))
    return [{"text": text, "sentiment": THREE[int(label)]} for text, label in zip(*both, strict=True)]


def sst5(public: Public) -> list[Row]:
    rows = (line.split("\t") for line in lines(public, "sst5/sst_train.txt.gz"))
    return [{"text": text, "sentiment": FIVE[int(label[-1]) - 1]} for label, text in rows]


def semeval2016(public: Public) -> list[Row]:
    name = "semeval2016_task6/trainingdata-all-annotations.txt.gz"
    return [
        {
            "text": row["Tweet"].replace("#SemST", ""),
            "sentiment": row["Sentiment"].lower().replace("neither", "neutral"),
        }
        for row in public.table(name, "latin-1", delimiter="\t", quoting=csv.QUOTE_NONE)
    ]


def evened(rows: list[Row]) -> list[Row]:
    """Repeats the rarer classes, so that calibration favours none: users' posts have any mix of them."""
    classes = [[row for row in rows if row["sentiment"] == name] for name in THREE]
    return [own[index % len(own)] for own in classes for index in range(max(map(len, classes)))]


def main(public: Public, output: Path) -> None:
    chance = random.Random(0)
    dong = marked(public, "dong2014_twitter/train.raw.gz")
    overall = tweeteval(public, "val_text.txt", "val_labels.txt")
    for rows in (dong, overall):
        chance.shuffle(rows)
    reviews = marked(public, "semeval14/Laptops_Train.xml.seg")
    reviews += marked(public, "semeval14/Restaurants_Train.xml.seg.gz")
    others = ((reviews, 1_500), (mams(public), 1_500), (sst5(public), 1_200), (semeval2016(public), 1_000))
    sampled = [row for rows, size in others for row in chance.sample(rows, size)]
    files = {
        "train": 2 * (dong[400:] + overall[300:]) + sampled,
        "tweets": dong[400:] + overall[300:],
        "validation": evened(dong[:400] + overall[:300]),
        "dong-test": marked(public, "dong2014_twitter/test.raw"),
        "tweeteval-test": tweeteval(public, "test_text.txt.gz", "test_labels.txt"),
    }
    output.mkdir(parents=True, exist_ok=True)
    for name, rows in files.items():
        (output / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


if __name__ == "__main__":
    main(Public(Path(sys.argv[1])), Path(sys.argv[2]))
