"""Runs claimsieve and the peer side by side, on the same posts: speed first, then quality."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from sklearn.metrics import f1_score

import harness
from claimsieve.files import write_entries
from claimsieve_lab.load.plan import Call, Plan
from claimsieve_lab.load.runner import run as load
from harness import Product, show, write_lines

HERE = Path(__file__).parent
LABELLED = HERE.parent / "training/pairs/test.jsonl"


def peer_python() -> Path:
    environment = HERE.parent / "build/peer"
    if not (environment / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run(
            [environment / "bin/pip", "install", "-q", "-r", HERE / "peer-requirements.txt"], check=True
        )
        (environment / "ready").touch()
    return environment / "bin/python"


def run_peer(options: argparse.Namespace, backend: str, *files: Path) -> dict:
    command = [options.peer_python, HERE / "peer.py", backend, options.device, *files]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode:
        raise RuntimeError(finished.stderr.strip().splitlines()[-1])
    return json.loads(finished.stdout.splitlines()[-1])


def fastest_backend(options: argparse.Namespace, bank: Path, single: Path) -> str:
    if len(options.backends) == 1:
        return options.backends[0]
    rates = {}
    for backend in options.backends:
        try:
            trial = run_peer(options, backend, bank, single, single)
            rates[backend] = trial[str(single)]["rate"]
            show(
                f"peer on {backend}, trial",
                f"{rates[backend]:.1f} posts/s, {trial['median_ms']:.1f} ms alone",
            )
        except RuntimeError as error:
            show(f"peer on {backend}, trial", f"failed: {error}")
    return max(rates, key=rates.get)


def speed(options: argparse.Namespace, product: Product, folder: Path) -> None:
    gpu = options.device == "cuda"
    posts = harness.on_topic(options.data, every_split=gpu)
    bank = folder / "bank.jsonl"
    write_entries(harness.all_active(harness.circulating_claims(options.data)), bank)
    single = write_lines(folder / "single.jsonl", "text", posts[-200:])
    streams = {
        "on-topic": write_lines(folder / "on-topic.jsonl", "text", posts),
        "firehose": write_lines(
            folder / "firehose.jsonl", "text", harness.firehose(options.data, 40_000 if gpu else 10_000)
        ),
    }
    options.backends = [fastest_backend(options, bank, single)]
    peer = run_peer(options, options.backends[0], bank, single, *streams.values())

    def compare(name: str, way: str, rate: float) -> None:
        show(
            f"{name}, {way}", f"{rate:,.0f} posts/s, {rate / peer[str(streams[name])]['rate']:.2f}x the peer"
        )

    product.run("bank", "import", bank)
    product.run("classify", "Prepares the models and embeds the bank.")
    for name, stream in streams.items():
        show(f"{name}, peer on {options.backends[0]}", f"{peer[str(stream)]['rate']:,.1f} posts/s")
        finished = product.run("classify", "--input", stream)
        compare(name, "command line, start-up included", finished.output.count("\n") / finished.seconds)
    workers = options.workers
    with product.serving("--workers", workers) as (address, _):

        def drive(stream: Path, **plan: object):
            spread = {"connections": 8 * workers, "processes": max(workers // 3, 1)} if workers > 1 else {}
            [step] = load(
                Plan(
                    **{
                        "input": stream,
                        "server": address,
                        "repeat": False,
                        "warm_up": 0,
                        "duration": 600,
                        "timeout": 600,
                        **spread,
                        **plan,
                    }
                )
            ).steps
            if step.errors:
                raise SystemExit(f"calls failed: {step.errors}")
            return step

        if gpu:
            drive(streams["on-topic"], call=Call.BATCH, concurrency=8 * workers)
        for name, stream in streams.items():
            compare(
                name,
                "BatchClassify",
                drive(stream, call=Call.BATCH, batch_size=64, concurrency=8 * workers).achieved_rate,
            )
            compare(name, "Classify", drive(stream, concurrency=256 * workers).achieved_rate)
        for rate in options.rates:
            step = drive(streams["on-topic"], call=Call.BATCH, batch_size=8, rates=(rate,))
            show(
                f"on-topic, {rate:,.0f} posts/s offered in batches of 8",
                f"{step.achieved_rate:,.0f} posts/s, p99 {step.latency_ms.p99:.0f} ms",
            )
        median = drive(single, concurrency=1, connections=1, processes=1).latency_ms.p50
        show(
            "one post at a time, median",
            f"{median:.1f} ms, {median / peer['median_ms']:.2f} of the peer's {peer['median_ms']:.1f} ms",
        )


def quality(options: argparse.Namespace, product: Product, folder: Path) -> None:
    """Each post of the held-out subjects against all their claims. The peer cannot read a reply's context."""
    rows = [
        row
        for row in map(json.loads, LABELLED.read_text(encoding="utf-8").splitlines())
        if "context" not in row
    ]
    labels = defaultdict(dict)
    for row in rows:
        labels[row["post"]][row["claim"]] = row["stance"]
    bank = write_lines(folder / "labelled-bank.jsonl", "claim", dict.fromkeys(row["claim"] for row in rows))
    posts = write_lines(folder / "labelled.jsonl", "text", labels)

    def ours(**settings: str) -> list[dict[str, str]]:
        lines = product.run("classify", "--input", posts, "--bank", bank, **settings).output.splitlines()
        return [{match["claim"]: match["stance"] for match in json.loads(line)["matches"]} for line in lines]

    one = write_lines(folder / "one.jsonl", "text", list(labels)[:1])
    answers = {
        "peer": run_peer(options, options.backends[0], bank, one, posts)[str(posts)]["stances"],
        "claimsieve": ours(),
        "claimsieve with no screen": ours(screen="false"),
    }
    for name, found in answers.items():
        by_post = dict(zip(labels, found, strict=True))
        given = [by_post[row["post"]].get(row["claim"], "unrelated") for row in rows]
        caught = [
            stance == "agree" for row, stance in zip(rows, given, strict=True) if row["stance"] == "agree"
        ]
        debunkers = [
            post
            for post, stances in labels.items()
            if {"agree", "disagree"} & set(stances.values()) == {"disagree"}
        ]
        accused = sum("agree" in by_post[post].values() for post in debunkers) / len(debunkers)
        f1 = f1_score([row["stance"] for row in rows], given, average="macro")
        show(
            f"quality, {name}",
            f"macro F1 {100 * f1:.1f}, spreaders caught {sum(caught) / len(caught):.1%}, "
            f"debunkers accused {accused:.1%}",
        )
    if options.device == "cuda":
        pairs = [
            product.run("stance", "--input", LABELLED, precision=precision).output.splitlines()
            for precision in ("fp16", "fp32")
        ]
        same = [
            json.loads(half)["stance"] == json.loads(full)["stance"]
            for half, full in zip(*pairs, strict=True)
        ]
        show("the same stance in fp16 as in fp32", f"{sum(same):,} of {len(same):,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--workers", type=int, default=1, help="for `claimsieve serve`")
    parser.add_argument(
        "--rates", type=float, nargs="*", default=[], help="open-loop steps, in posts a second"
    )
    parser.add_argument(
        "--backends", nargs="+", default=["torch", "onnx", "openvino"], help="the peer's; the fastest is used"
    )
    parser.add_argument("--peer-python", help="by default one is installed under build/")
    parser.add_argument("--only", choices=("speed", "quality"))
    options = parser.parse_args()
    options.peer_python = options.peer_python or peer_python()
    with tempfile.TemporaryDirectory() as folder:
        for part in (speed, quality):
            if options.only in (None, part.__name__):
                part(options, Product(Path(folder) / "home", options.device), Path(folder))


if __name__ == "__main__":
    main()
