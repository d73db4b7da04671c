"""Builds the multilingual training and test files. Run assemble_real.py first, since its pairs go in too.

Usage: python training/assemble_languages.py PUBLIC_DATA_FOLDER ASSEMBLED_FOLDER
"""

import random
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from assemble import committed, read_rows, write_rows
from assemble_real import (
    composed,
    confirmed,
    frames_and_comments,
    real_sites,
    with_origins,
    without_claims,
)
from compose import Composer, Statement, as_said
from mining import most_alike
from public import Public, Row
from real_posts import all_texts, rumour_splits, stable_hash
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from claimsieve.text import SUPPORTED_LANGUAGES, terms

LANGUAGES = (*(language for language in SUPPORTED_LANGUAGES if language != "en"), "hi-Latn")
# Speakers for the frames, where Latin letters would look out of place.
_NAMES = {
    "ar": (
        "وزير الصحة",
        "الخارجية الإيرانية",
        "البيت الأبيض",
        "نائب برلماني",
        "أحمد منصور",
        "مصدر أمني",
        "ترامب",
    ),
    "hi": ("स्वास्थ्य मंत्री", "कांग्रेस", "भाजपा प्रवक्ता", "राकेश शर्मा", "पाकिस्तान", "विधायक", "ट्रंप"),
    "ru": ("Минздрав", "Белый дом", "МИД", "Депутат Иванов", "Трамп", "Губернатор", "Блогер", "Минобороны"),
    "zh": ("外交部", "白宫", "特朗普", "某专家", "王教授", "美国议员", "俄媒", "网红博主"),
}
# The pairs to draw from each set that comes with its own labels.
_PUBLIC_PAIRS = {"xstance": 2_000, "cstance": 3_500, "ruarg": 2_400, "ans": 2_000, "topic_stance": 3_000}
_ENGLISH_ORIGINS = ("mined", "counter", "near", "searched", "written")
# NTREX sentences from here on are never trained on.
_HELD_OUT_SENTENCE = 1_500

Splits = dict[str, list[Row]]


def split_of(key: str) -> str:
    return {0: "test", 5: "test", 1: "validation"}.get(stable_hash(key) % 10, "train")


def checked_posts(public: Public, texts: dict[str, str]) -> Splits:
    """CheckThat! 2025's posts with the claims that they make, split by claim."""
    splits = defaultdict(list)
    for row in public.objects("checkthat2025/posts.jsonl.gz"):
        if row["language"] in SUPPORTED_LANGUAGES and len({split_of(key) for key in row["claim_ids"]}) == 1:
            splits[split_of(row["claim_ids"][0])] += [
                {
                    "post": row["text"],
                    "claim": texts[f"checkthat2025-claim:{key}"],
                    "language": row["language"],
                }
                for key in row["claim_ids"]
            ]
    return splits


def everyday_posts(public: Public, texts: dict[str, str]) -> Splits:
    """Every fourth is for reporting. Four languages have no everyday tweets, and get other real text."""
    rows = [row for row in public.objects("streams/posts.jsonl.gz") if row["kind"] == "everyday"]
    splits = defaultdict(list)
    for line, row in enumerate(rows):
        if row["language"] in LANGUAGES and row["text"].strip():
            split = "test" if line % 4 == 0 else "validation" if line % 16 == 1 else "train"
            splits[split].append({"post": row["text"], "language": row["language"]})
    splits["test"] += [
        {"post": row["text"], "language": row["language"]}
        for row in public.objects("ntrex/parallel.jsonl.gz")
        if row["language"] in ("pl", "hi", "ru", "zh") and row["id"] >= _HELD_OUT_SENTENCE
    ]
    return splits


def real_pairs(public: Public, texts: dict[str, str]) -> Splits:
    """Model-labelled pairs on real posts. Claims that share a post go to the same split."""
    rumours, splits = rumour_splits(public), defaultdict(list)
    mined = confirmed(committed("languages-mined", texts), public)
    nodes = {
        key: at for at, key in enumerate({row[field]: 0 for row in mined for field in ("post", "claim")})
    }
    ends = [[nodes[row[field]] for row in mined] for field in ("post", "claim")]
    _, groups = connected_components(coo_array(([1] * len(mined), ends), (len(nodes),) * 2), directed=False)
    for row in mined:
        splits[rumours.get(row["claim"]) or split_of(str(groups[nodes[row["claim"]]]))].append(row)
    for row in committed("languages-checked", texts):
        if row["stance"] != "unclear":
            splits[split_of(row["claim_ref"].partition(":")[2])] += _both_wordings(row)
    return splits


def _both_wordings(row: Row) -> list[Row]:
    return [row, row | {"claim": row["translation"]}]


def _public_pairs(public: Public, chance: random.Random) -> Iterator[Row]:
    for name, count in _PUBLIC_PAIRS.items():
        groups = defaultdict(list)
        for row in public.objects(f"{name}/pairs.jsonl.gz"):
            groups[row["language"], row["stance"]].append(row)
        for rows in groups.values():
            for row in chance.sample(rows, min(len(rows), count // len(groups))):
                claim = chance.choice([row["claim"], row.get("claim_en", row["claim"])])
                yield {
                    "post": row["post"].replace("[USER]", "@user"),
                    "claim": claim,
                    "stance": row["stance"],
                }


def _statements(public: Public, texts: dict[str, str], checked: Sequence[Row]) -> dict[str, list[Statement]]:
    """By the language of the post to be built. Under "en" are English posts for claims in other languages."""
    found = defaultdict(list)

    def add(language: str, own: str, english: str, weight: int = 1) -> None:
        found[language] += [Statement(as_said(own), (own, english))] * weight
        found["en"].append(Statement(as_said(english), (own,)))

    for row in {row["translation"]: row for row in committed("languages-train", texts)}.values():
        add(row["language"], row["translation"], row["claim"], 4)
    for row in committed("languages-checked", texts):
        if split_of(row["claim_ref"].partition(":")[2]) == "train":
            add(row["language"], row["claim"], row["translation"], 2)
    for row in public.objects("ntrex/parallel.jsonl.gz"):
        plain = 45 < len(row["text_en"]) < 150 and not re.search(
            r'["“?]|\b(?:said|says|told)\b', row["text_en"]
        )
        if plain and row["id"] < _HELD_OUT_SENTENCE:
            add(row["language"], row["text"], row["text_en"])
    for row in checked:
        if row["language"] != "en" and 25 < len(row["claim"]) < 170 and not re.search("[?؟\n]", row["claim"]):
            found[row["language"]].append(Statement(as_said(row["claim"]), (row["claim"],)))
    return found


def _near_misses(posts: Sequence[Row], claims: Sequence[str], below: float, count: int = 1) -> Iterator[Row]:
    """Each post with the claims that share most words with it, leaving out those near enough to be right."""
    stemmed = [" ".join(terms(row["post"][:600], row["language"].partition("-")[0])) for row in posts]
    near = most_alike(stemmed, [" ".join(terms(claim)) + " " + claim for claim in claims], 12)
    for row, ranked in zip(posts, near, strict=True):
        others = [
            claims[at] for at, likeness in ranked if likeness < below and claims[at] != row.get("claim")
        ]
        yield from ({"post": row["post"], "claim": claim, "stance": "unrelated"} for claim in others[:count])


def _restates(row: Row) -> bool:
    """Whether a fact-checked post holds most of its claim's words, and so needs no picture to make it."""
    claim = set(terms(row["claim"], row["language"]))
    return len(row["post"]) < 700 and len(claim & set(terms(row["post"], row["language"]))) > 0.6 * len(claim)


def main(data: Path, output: Path) -> None:
    public, chance = Public(data), random.Random(0)
    texts = all_texts(public)
    checked, everyday, real = (build(public, texts) for build in (checked_posts, everyday_posts, real_pairs))
    written = {split: committed(f"languages-{split}", texts) for split in ("train", "validation", "test")}
    for name, rows in (("written", written), ("real", real), ("checked", checked), ("everyday", everyday)):
        write_rows(output / f"languages-{name}-test.jsonl", rows["test"])
    for split in ("train", "validation"):
        write_rows(output / f"languages-checked-{split}.jsonl", checked[split])
    write_rows(output / "languages-everyday-validation.jsonl", everyday["validation"])
    pairs = {split: [one for row in rows for one in _both_wordings(row)] for split, rows in written.items()}
    write_rows(output / "multi-validation.jsonl", [*pairs["validation"], *real["validation"]])

    held_out = [row["claim"] for split in ("validation", "test") for row in (*pairs[split], *real[split])]

    speakers = sorted({text for key, text in texts.items() if key.startswith("politifact-speaker")})
    built, sites = [], real_sites(texts)
    for language, statements in _statements(public, texts, checked["train"]).items():
        names = _NAMES.get(language, speakers)
        composer = Composer(
            statements, *frames_and_comments(texts, language), names=names, sites=sites, chance=chance
        )
        rows = composed(composer, 0.25 if language == "en" else 0.04 if language == "hi-Latn" else 0.085)
        # Those two are worded in English, and paths are seldom written in these scripts.
        skipped = {"reported_speech", "linked"} if language in ("zh", "hi") else {"reported_speech"}
        built += [row | {"language": language} for row in rows if row["source"] not in skipped]
        for statement in chance.choices(statements, k=150):
            post = f"{chance.choice(names)}: {statement.said}"
            built.append(
                {"post": post, "claim": chance.choice(statement.wordings), "stance": "discuss", "source": ""}
            )

    claims = sorted({row["claim"] for row in (*checked["train"], *pairs["train"]) if len(row["claim"]) < 300})
    far = [
        {"post": row["post"], "claim": chance.choice(claims), "stance": "unrelated"}
        for row in everyday["train"]
    ]
    off_topic = [*_near_misses(everyday["train"], claims, 0.5), *far[::3]]
    chance.shuffle(off_topic)
    foreign = [row for row in checked["train"] if row["language"] != "en"]
    missed = list(_near_misses([*checked["train"], *written["train"]], claims, 0.17, 2))
    english = [row for row in read_rows(output / "post-train.jsonl") if row["origin"] in _ENGLISH_ORIGINS]
    searched = [chance.choice(_both_wordings(row)) for row in committed("languages-searched", texts)]
    restated = [row | {"stance": "agree"} for row in foreign if _restates(row)]
    train = with_origins(
        {
            "written": pairs["train"],
            "mined": real["train"] * 2,
            "counter": committed("languages-counter", texts),
            "searched": searched,
            "composed": built,
            "public": [*_public_pairs(public, chance), *restated],
            "unrelated": [*(row for row in missed[::4] if len(row["post"]) < 700), *off_topic[:7_000]],
            "english": english,
        }
    )
    write_rows(output / "multi-train.jsonl", without_claims(held_out, train))
    unlabelled = [*off_topic[7_000:19_000], *missed[1::2], *foreign]
    write_rows(output / "multi-unlabelled.jsonl", (row for row in unlabelled if len(row["post"]) < 700))

    parallel = [row for row in public.objects("ntrex/parallel.jsonl.gz") if row["id"] < _HELD_OUT_SENTENCE]
    titles = [
        row
        for row in public.objects("factckbr/claims.jsonl.gz")
        if row["title"] and 0 < len(row["claim"]) < 500
    ]
    retrieval = [
        *pairs["train"],
        *real["train"],
        *missed,
        *off_topic[:9_000],
        *(row | {"stance": "discuss"} for row in checked["train"] if len(row["claim"]) < 2_000),
        *({"post": row["text"], "claim": row["text_en"], "stance": "discuss"} for row in parallel[::3]),
        *({"post": row["title"], "claim": row["claim"], "stance": "discuss"} for row in titles),
        *(row for row in built[::4] if row["source"] in ("framed", "subjectless", "two_claims")),
        *(row for row in read_rows(output / "claims-train.jsonl") if stable_hash(row["post"]) % 12 == 0),
    ]
    write_rows(output / "multi-claims.jsonl", without_claims(held_out, retrieval))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
