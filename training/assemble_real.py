"""Builds the English training and test files: real posts first, then the pairs that assemble.py made.

Usage: python training/assemble_real.py PUBLIC_DATA_FOLDER ASSEMBLED_FOLDER
"""

import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from assemble import committed, read_rows, write_rows
from compose import Composer, Statement, as_said, harmlessly_edited
from mining import most_alike
from public import Public, Row
from real_posts import QUOTATION, TRAINING_SOURCES, all_texts, is_held_out, rumour_splits

from claimsieve.text import find_urls
from claimsieve.text.urls import site_and_words

# A training claim this like a held-out one, by TF-IDF, is taken to be the same claim.
_SAME_CLAIM = 0.5
_EDITED = 0.25
_HUMAN = {"agree": "agree", "disagree": "disagree", "discuss": "neither", "unrelated": "neither"}
_INSTITUTIONS = (
    *(
        "White House",
        "Pentagon",
        "Beijing",
        "Moscow",
        "Iran",
        "Foreign Ministry",
        "North Korea",
        "GOP",
        "Labour",
    ),
    *(
        "Defence Ministry",
        "Opposition leader",
        "Minister",
        "Senator",
        "Mayor",
        "Lawyer",
        "Activist",
        "State TV",
    ),
)
_EMERGENT = {"for": "agree", "against": "disagree"}


def confirmed(rows: Iterable[Row], public: Public) -> list[Row]:
    """Drops the MiDe22 pairs on which the model's blind label differs from the human one."""
    human = {f"mide22:{line}": row for line, row in enumerate(public.objects("mide22/pairs.jsonl.gz"), 1)}
    return [
        row
        for row in rows
        if not row.get("claim_ref", "").startswith("mide22")
        or human[row["post_ref"]]["stance"] == _HUMAN[row["stance"]]
    ]


def _needs_its_parent(row: Row) -> bool:
    """A sarcastic reply read alone looks sincere, and would teach that plain statements are denials."""
    return row["post_ref"].startswith("figlang") and row["stance"] == "disagree" and "context" not in row


def with_origins(parts: dict[str, Iterable[Row]]) -> list[Row]:
    """Names each row's origin, by which draw.py samples."""
    return [row | {"origin": origin} for origin, rows in parts.items() for row in rows]


def checked_claims(texts: dict[str, str]) -> dict[str, str]:
    """The fact-checkers' claims that may be trained on, by reference."""
    return {
        key: text
        for key, text in texts.items()
        if key.startswith(("politifact:", "snopes:", "ifcn:"))
        and 25 < len(text) < 240
        and not is_held_out(text)
    }


def english_statements(texts: dict[str, str], mined: Sequence[Row]) -> list[Statement]:
    # Many of the IFCN's rows describe a post or debunk it, and so state no claim.
    described = re.compile(r"\?|\b(?:claim|fake|false|shared|viral|post|misleading|hoax)", re.IGNORECASE)
    speakers = {
        text: texts.get(key.replace("politifact:", "politifact-speaker:"), "") * key.startswith("politifact")
        for key, text in checked_claims(texts).items()
        if not (key.startswith("ifcn") and described.search(text))
    }
    claims = list(dict.fromkeys([*speakers, *(row["claim"] for row in mined if "claim_ref" not in row)]))
    # A very near claim may be the same one in other words.
    neighbours = [
        next((claims[at] for at, likeness in near if 0.12 < likeness < 0.3), "")
        for near in most_alike(claims, claims, 8)
    ]
    return [
        Statement(as_said(claim), (claim, claim, f"{as_said(claim)}."), speakers.get(claim, ""), neighbour)
        for claim, neighbour in zip(claims, neighbours, strict=True)
    ]


def frames_and_comments(texts: dict[str, str], language: str) -> tuple[list[Row], list[Row]]:
    """A real post becomes a frame when its quotation is swapped for a slot."""
    kinds = defaultdict(list)
    for row in committed("frames", texts):
        if "text_ref" in row and row["kind"] == "frame":
            row["text"] = re.sub(r"https?://\S+", "", QUOTATION.sub('"{claim}"', row["text"], 1))
            # Such labels rest on what was quoted, as with a motto or a candidate's endorsement.
            if row["stance"] == "agree" and (
                len(row["text"].split()) < 12 or "endors" in row["text"].lower()
            ):
                continue
        elif "text_ref" in row:
            row["text"] = re.sub(r"@\w+|https?://\S+", "", row["text"]).strip()
        if row["language"] == language:
            kinds[row["kind"]].append(row)
    return kinds["frame"], kinds["comment"]


def real_sites(texts: dict[str, str]) -> list[str]:
    urls = (url for key, text in texts.items() if key.startswith("congress") for *_, url in find_urls(text))
    sites = {
        site for site, words in map(site_and_words, urls) if words and not re.search("fact|snopes", site)
    }
    return sorted(sites - {site for site in sites if site.endswith(".gov")})


def composed(composer: Composer, scale: float) -> Iterator[Row]:
    for build, claims in (
        (composer.framed, 3_200),
        (composer.reported_speech, 600),
        (composer.commented, 2_200),
        (composer.linked, 1_100),
        (composer.pictured, 700),
        (composer.subjectless, 1_200),
        (composer.two_claims, 900),
    ):
        yield from (row | {"source": build.__name__} for row in build(round(claims * scale)))


def _written(rows: Sequence[Row], composer: Composer) -> Iterator[Row]:
    for row in rows:
        if row["kind"] == "screenshot":
            yield from composer.sharing({"shared": row["post"]}, row["claim"], row["stance"])
        elif row["kind"].endswith("slug"):
            url = f"{composer.chance.choice(composer.sites)}/{row['post'].lstrip('/')}"
            yield from composer.sharing({"url": url}, row["claim"], row["stance"])
        else:
            yield row


def _rearranged(rows: Sequence[Row], composer: Composer, chance: random.Random) -> Iterator[Row]:
    """Labelled posts as screenshots, beside another post, and with a link to something else."""
    short = [
        row for row in rows if not row.get("context") and len(row["post"]) < 220 and "://" not in row["post"]
    ]
    related = [row for row in short if row["stance"] != "unrelated"]
    for row in chance.sample([row for row in short if row["stance"] != "discuss"], 1_200):
        yield from composer.sharing({"shared": row["post"]}, row["claim"], row["stance"])
    for first, second in zip(chance.sample(related, 1_300), chance.sample(related, 1_300), strict=True):
        post = chance.choice(" \n").join((first["post"], second["post"]))
        yield from (row | {"post": post, "source": "joined"} for row in (first, second))
    for row in chance.sample(short, 1_200):
        other = chance.choice(composer.statements).said
        material = chance.choice(
            ({"shared": other}, {"link_text": f"{chance.choice(composer.sites)}: {other}"})
        )
        yield row | material


def _headlines(public: Public, composer: Composer, chance: random.Random) -> Iterator[Row]:
    """Emergent's "observing" is left out: it takes in hedged assertions, which the guide calls agreement."""
    for row in public.objects("real_posts/emergent.jsonl.gz"):
        if stance := _EMERGENT.get(row["label"]):
            if chance.random() < 0.25:
                preview = f"{chance.choice(composer.sites)}: {row['text']}"
                yield from composer.sharing({"link_text": preview}, row["claim"], stance)
            else:
                yield {"post": row["text"], "claim": row["claim"], "stance": stance}


def _unlabelled(texts: dict[str, str], claims: Sequence[str], chance: random.Random) -> list[Row]:
    """Real posts with the claims that share most words with them, for the teacher to label."""
    sources = (*TRAINING_SOURCES, "caves", "constraint-train", "ira", "volee_replies-parent")
    posts = [text for key, text in texts.items() if key.partition(":")[0] in sources and 40 < len(text) < 600]
    posts = [post for post in dict.fromkeys(posts) if not re.search(r"<\w+>", post)]
    found = [
        (likeness + 0.1 * chance.random(), post, claims[at])
        for post, near in zip(posts, most_alike(posts, claims, 3), strict=True)
        for at, likeness in near
    ]
    uses: Counter[str] = Counter()
    kept = []
    for _, post, claim in sorted(found, reverse=True):
        uses[claim] += 1
        if uses[claim] <= 14:
            kept.append({"post": post, "claim": claim})
    return kept[:55_000]


def without_claims(held_out: Iterable[str], rows: Sequence[Row]) -> list[Row]:
    claims = sorted({row["claim"] for row in rows})
    near = most_alike(claims, sorted(set(held_out)), 1)
    same = {claim for claim, best in zip(claims, near, strict=True) if best and best[0][1] >= _SAME_CLAIM}
    return [row for row in rows if row["claim"] not in same]


def main(data: Path, output: Path) -> None:
    public, chance = Public(data), random.Random(0)
    texts, splits = all_texts(public), rumour_splits(public)
    test, validation, mined = (
        [
            row | {"subject": row["post_ref"].partition(":")[0]}
            for row in confirmed(committed(f"{split}-mined", texts), public)
        ]
        for split in ("test", "validation", "train")
    )
    mined = [row for row in mined if not _needs_its_parent(row)]
    mide = [row for row in public.objects("mide22/pairs.jsonl.gz") if row["language"] == "en"]
    write_rows(output / "real-test.jsonl", test)
    write_rows(output / "mide-test.jsonl", (row for row in mide if splits[row["claim"]] == "test"))
    validation += committed("validation-real", texts)
    write_rows(output / "real-validation.jsonl", validation)

    speakers = sorted({text for key, text in texts.items() if key.startswith("politifact-speaker")})
    composer = Composer(
        english_statements(texts, mined),
        *frames_and_comments(texts, "en"),
        names=[*speakers, *_INSTITUTIONS * 25],
        sites=real_sites(texts),
        chance=chance,
    )
    contrast = committed("train-contrast", texts)
    written = [row for row in contrast if row["kind"] not in ("screenshot", "slug", "check-slug")]
    general = read_rows(output / "general-train.jsonl")
    # The earlier pairs that no model read are thinned, so that they do not outweigh the real ones.
    general = [row for row in general if "subject" in row or chance.random() < 0.55]
    parts = {
        "mined": mined,
        **{name: committed(f"train-{name}", texts) for name in ("counter", "near", "searched")},
        "written": list(_written(contrast, composer)),
        "composed": [*composed(composer, 1), *_rearranged([*mined, *written], composer, chance)],
        "headlines": list(_headlines(public, composer, chance)),
        "general": [row for row in general if row.get("source") != "everyday"],
        "everyday": [row for row in general if row.get("source") == "everyday"],
    }
    train = [
        harmlessly_edited(row, chance) if chance.random() < _EDITED else row for row in with_origins(parts)
    ]
    held_out = [row["claim"] for row in (*test, *validation) if row["subject"] != "real-pandemic"]
    write_rows(output / "post-train.jsonl", without_claims(held_out, train))

    claims = list(dict.fromkeys([*(row["claim"] for row in mined), *checked_claims(texts).values()]))
    unlabelled = _unlabelled(texts, claims, chance)
    unlabelled += chance.sample(read_rows(output / "general-unlabelled.jsonl"), 30_000)
    known = {(row["post"], row["claim"]) for row in train}
    unlabelled = [row for row in unlabelled if (row["post"], row["claim"]) not in known]
    write_rows(output / "post-unlabelled.jsonl", without_claims(held_out, unlabelled))

    steps = {"framed": 3, "subjectless": 2, "two_claims": 1, "joined": 1}
    built = [
        row
        for source, step in steps.items()
        for row in [row for row in train if row.get("source") == source][::step]
    ]
    searched = [row | {"post": _searched(row)} for row in contrast]
    earlier = read_rows(output / "general-claims.jsonl")
    retrieval = with_origins({"mined": mined, "written": searched, "composed": built, "general": earlier})
    write_rows(
        output / "claims-train.jsonl", without_claims(held_out, [row for row in retrieval if row["post"]])
    )


def _searched(row: Row) -> str:
    return (
        site_and_words(f"a.example/{row['post']}")[1] if row.get("kind", "").endswith("slug") else row["post"]
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
