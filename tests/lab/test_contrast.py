import random
from pathlib import Path

from support.processes import Cli

TOPICS = {
    "water": "river shore fish boat reeds otter",
    "money": "loan cash credit teller vault debt",
    "song": "tune choir drum verse piano hymn",
}


def posts(meaning: str, seed: int) -> str:
    """`bank` goes with one topic's words, and every other word keeps its company."""
    chance = random.Random(seed)
    words = {topic: text.split() + ["bank"] * (topic == meaning) for topic, text in TOPICS.items()}
    return "\n".join(" ".join(chance.choices(words[topic], k=8)) for topic in TOPICS for _ in range(100))


def test_the_word_with_two_meanings_comes_first_with_its_neighbours(cli: Cli, tmp_path: Path) -> None:
    for seed, meaning in enumerate(("water", "money")):
        (tmp_path / meaning).write_text(posts(meaning, seed))
    first, *_ = cli("contrast", tmp_path / "water", tmp_path / "money", "--plot", tmp_path / "plot.svg").lines
    assert first["word"] == "bank"
    assert (set(first["neighbours_a"]), set(first["neighbours_b"])) == (
        set(TOPICS["water"].split()),
        set(TOPICS["money"].split()),
    )
    assert "bank" in (tmp_path / "plot.svg").read_text()


def test_too_few_posts_are_refused(cli: Cli, tmp_path: Path) -> None:
    (tmp_path / "few.txt").write_text("Only this.\n")
    assert "--min-count" in cli("contrast", tmp_path / "few.txt", tmp_path / "few.txt", status=2).stderr
