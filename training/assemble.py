"""Joins the written pairs with the older public sets. assemble_real.py builds on the `general` files.

Usage: python training/assemble.py PUBLIC_DATA_FOLDER OUTPUT_FOLDER
"""

import json
import random
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from mining import nearest
from public import SEMEVAL_CLAIMS, Public, Row

from claimsieve.text import clean, has_content

PAIRS = Path(__file__).parent / "pairs"


def committed(name: str, texts: dict[str, str]) -> list[Row]:
    """A file of pairs/, with each reference to a public text resolved."""
    return [
        row
        | {key.removesuffix("_ref"): texts[ref].strip() for key, ref in row.items() if key.endswith("_ref")}
        for row in read_rows(PAIRS / f"{name}.jsonl")
    ]


def read_rows(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def write_rows(path: Path, rows: Iterable[Row]) -> None:
    lines = [json.dumps(row) + "\n" for row in rows]
    path.write_text("".join(lines), encoding="utf-8")
    print(f"{path.stem}: {len(lines):,}")


def recombined(written: Sequence[Row], chance: random.Random) -> Iterator[Row]:
    """Written pairs in the shapes written least: buried in other talk, quoted inline, and as replies."""
    alone = [row for row in written if not row.get("context")]
    by_claim = defaultdict(list)
    for row in alone:
        by_claim[row["claim"]].append(row)

    def other_talk(row: Row, count: int) -> list[str]:
        return [other["post"] for other in chance.sample(alone, count) if other["subject"] != row["subject"]]

    for row in chance.sample(alone, 2_000):
        posts = other_talk(row, chance.randint(2, 6))
        posts.insert(chance.randint(0, len(posts)), row["post"])
        if len(text := "\n".join(posts)) < 1_300:
            yield row | {"post": text}
    for row in written:
        if row.get("context") and row["stance"] != "unrelated":
            shape = chance.choice(["> {context}\n{post}", '"{context}"\n{post}', '{post}\n"{context}"'])
            yield row | {"post": shape.format(**row), "context": ""}
    for row in chance.sample(alone, 1_200):
        sided = [
            other
            for other in by_claim[row["claim"]]
            if other["stance"] in ("agree", "disagree") and other is not row
        ]
        if not sided:
            continue
        context = chance.choice(sided)["post"]
        if row["stance"] != "unrelated":
            yield row | {"context": context}
        else:
            yield from (row | {"context": context, "post": post} for post in other_talk(row, 1))


def off_topic(
    labelled: Sequence[Row], everyday: Sequence[str], banks: Sequence[Sequence[str]], chance: random.Random
) -> Iterator[Row]:
    """Pairs that are taken to be unrelated unread. Without them a model takes any vague post for a hint."""
    for claims in banks:
        uses: Counter[str] = Counter()
        # The very nearest are left out, since a few of those are about the claim after all.
        for row in near_pairs(chance.sample(everyday, 6_000), claims, 1, 6_000)[100:]:
            uses[row["claim"]] += 1
            if uses[row["claim"]] <= 6:
                yield row | {"stance": "unrelated", "source": "everyday"}
    claims = [claim for bank in banks for claim in bank]
    sample = chance.sample(labelled, 6_000)
    for row, ranked in zip(
        sample, nearest([f"{row['post']} {row['claim']}" for row in sample], claims, 30), strict=True
    ):
        claim = chance.choice(chance.choice(banks))
        if claim not in {near.claim for near in ranked}:
            yield {
                "post": row["post"],
                "context": row.get("context", ""),
                "claim": claim,
                "stance": "unrelated",
            }


def near_pairs(posts: Iterable[str], claims: Iterable[str], count: int, most: int) -> list[Row]:
    """The nearest of all the pairs, since only those get past the retriever."""
    posts = [post for post in dict.fromkeys(posts) if has_content(clean(post)) and len(post) < 1_300]
    found = [
        (near.scores["dense"], post, near.claim)
        for post, ranked in zip(posts, nearest(posts, claims, count), strict=True)
        for near in ranked
    ]
    return [{"post": post, "claim": claim} for _, post, claim in sorted(found, reverse=True)[:most]]


def retrieval_pairs(
    public: Public, texts: dict[str, str], own: Sequence[Row], held_out: set[str]
) -> Iterator[Row]:
    """Posts with the claims that they are about, and with near misses."""
    checked = [row for row in public.checkthat_claims() if row[""] not in held_out]
    about = defaultdict(set)
    for tweet, claim in public.checkthat_matches("train"):
        if claim not in held_out:
            post, wording, title = (
                texts[f"checkthat-train:{tweet}"],
                texts[f"checkthat:{claim}"],
                texts[f"checkthat-title:{claim}"],
            )
            about[post] |= {wording, title, f"{wording} {title}"}
    for row in checked:
        about[row["title"]].add(row["vclaim"])
    posts = [post for post in about if post.strip()]
    for post, ranked in zip(posts, nearest(posts, (row["vclaim"] for row in checked), 5), strict=True):
        yield from (
            {"post": post, "claim": claim, "stance": "discuss"}
            for claim in sorted(about[post])
            if claim.strip()
        )
        right = next(
            (near.scores["dense"] for near in ranked if near.claim in {text.strip() for text in about[post]}),
            1,
        )
        # The bank repeats itself, so a claim that is as near as the right one may be right too.
        yield from (
            {"post": post, "claim": near.claim, "stance": "unrelated"}
            for near in ranked
            if near.scores["dense"] < right - 0.08
        )
    yield from (
        row
        for row in own
        if not row.get("post_ref", "").startswith("checkthat-train:") or row["stance"] != "unrelated"
    )


def fnc_split(public: Public, chance: random.Random) -> tuple[list[Row], list[Row]]:
    """Holds out whole stories: headlines and articles that are linked by any related pair."""
    bodies = {row["Body ID"]: row["articleBody"] for row in public.table("fnc1/train_bodies.csv.gz")}
    rows = public.table("fnc1/train_stances.csv.gz")
    stories: dict[str, set[str]] = {}
    for row in rows:
        if row["Stance"] != "unrelated":
            story = {row["Headline"], row["Body ID"]}.union(
                *(stories.get(row[key], ()) for key in ("Headline", "Body ID"))
            )
            stories |= dict.fromkeys(story, story)
    held = set().union(
        *(stories[key] for key in chance.sample(sorted({min(story) for story in stories.values()}), 14))
    )
    parts: dict[int, list[Row]] = defaultdict(list)
    for row in rows:
        pair = {"post": bodies[row["Body ID"]], "claim": row["Headline"], "stance": row["Stance"]}
        parts[2 if row["Headline"] in held else int(row["Body ID"] in held)].append(pair)
    return parts[0], parts[2]


def main(data: Path, output: Path) -> None:
    def write(name: str, rows: Iterable[Row]) -> None:
        write_rows(output / f"{name}.jsonl", rows)

    def texts_of(*names: str) -> list[str]:
        return [text for key, text in texts.items() if key.partition(":")[0] in names]

    output.mkdir(parents=True, exist_ok=True)
    public, chance = Public(data), random.Random(0)
    texts = public.texts()
    # No model sees the claims that CheckThat!'s development and test tweets match.
    held_out = {claim for split in ("dev", "test") for _, claim in public.checkthat_matches(split)}
    written, real = committed("train-written", texts), committed("train-real", texts)
    rumours = {row["post_ref"]: row["claim"] for row in real if row.get("kind") == "rumour"}
    checked = [row["vclaim"] for row in public.checkthat_claims() if row[""] not in held_out]
    train = [*written, *real, *recombined(written, chance), *public.labelled(rumours, chance)]
    train += public.objects("model_written/stance_pairs.jsonl")
    claims = [row["claim"] for row in (*written, *real)]
    general = [row["claim"] for row in (*written, *real) if "post_ref" not in row or "claim_ref" in row]
    everyday = public.everyday()[0][:30_000]
    train += list(off_topic(train, everyday, (checked, sorted(set(claims))), chance))
    write("general-train", train)
    own = [*written, *real, *[row for row in train if row.get("source") == "everyday"][::2]]
    write("general-claims", retrieval_pairs(public, texts, own, held_out))

    opinions = [claim for sides in SEMEVAL_CLAIMS.values() for side in sides for claim in side]
    replies = [
        row["text"] for row in public.objects("rumoureval/rumoureval2017.jsonl.gz") if row["split"] == "train"
    ]
    tweets = [tweet for tweet, _, _ in public.semeval("trainingdata-all-annotations.txt.gz")]
    unlabelled = [
        *near_pairs(texts_of("constraint-train"), claims, 4, 18_000),
        *near_pairs(texts_of("constraint-train"), general, 3, 12_000),
        *near_pairs(texts_of("ira", "checkthat-train"), [*claims, *checked], 4, 16_000),
        *near_pairs([*texts_of("ira"), *tweets], opinions, 2, 3_000),
        *near_pairs([*replies, *tweets], [*claims, *checked], 2, 6_000),
        *near_pairs((row["post"] for row in written if not row.get("context")), claims, 5, 25_000),
        *near_pairs(chance.sample(everyday, 6_000), [*claims, *checked], 2, 7_000),
    ]
    known = {(row["post"], row["claim"]) for row in train}
    write(
        "general-unlabelled",
        {key: row for row in unlabelled if (key := (row["post"], row["claim"])) not in known}.values(),
    )

    for name, rows in zip(("fnc-train", "fnc-validation"), fnc_split(public, random.Random(0)), strict=True):
        write(name, rows)
    tested = public.semeval("testdata-all-annotations.txt")
    write(
        "semeval-test",
        (
            {"post": post, "claim": SEMEVAL_CLAIMS[target][0][0], "stance": stance, "group": target}
            for post, target, stance in tested
        ),
    )
    write("everyday-test", ({"text": text} for text in public.everyday()[1]))
    write("everyday-validation", ({"text": text} for text in public.everyday()[0][-5_000:]))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
