"""Runs claimsieve and the peer side by side, on the same posts and with claimsieve's caches off."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from claimsieve import Client
from claimsieve.files import write_entries
from claimsieve_lab.load.plan import Call, Plan
from claimsieve_lab.load.runner import run as load
from harness import Product, all_active, show, write_lines
from workloads import BANKS, WORKLOADS, first

HERE = Path(__file__).parent
LABELLED = HERE.parent / "training/pairs/test.jsonl"
USUAL_PARTS = ("firehose", "political", "on-topic", "large-bank", "languages")
WAYS = ("library", "command", "batch", "unary")
GPU_SCALE = 20
WARM_UP_POSTS = 16
LONE_POSTS = 50
# Even an English stream has a few posts in other languages, which need the multilingual models and index.
FOREIGN_POST = "Las redes 5G propagan el coronavirus, y nadie quiere decirlo."


@dataclass(frozen=True)
class Files:
    bank: Path
    models: str
    """The peer's."""
    warm_up: Path
    lone: Path
    """Posts to send one at a time."""


def peer_python() -> Path:
    environment = HERE.parent / "build/peer"
    if not (environment / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run(
            [environment / "bin/pip", "install", "-q", "-r", HERE / "peer-requirements.txt"], check=True
        )
        (environment / "ready").touch()
    return environment / "bin/python"


def run_peer(options: argparse.Namespace, backend: str, files: Files, *streams: Path) -> dict:
    given = (files.models, files.bank, files.warm_up, files.lone, *streams)
    command = [options.peer_python, HERE / "peer.py", backend, options.device, *given]
    # OpenVINO sends usage statistics unless it is told that it runs in CI.
    finished = subprocess.run(
        command, capture_output=True, text=True, check=False, env=os.environ | {"CI": "true"}
    )
    if finished.returncode:
        raise RuntimeError(finished.stderr.strip().splitlines()[-1])
    return json.loads(finished.stdout.splitlines()[-1])


def fastest_backend(options: argparse.Namespace, files: Files) -> str:
    if len(options.backends) == 1:
        return options.backends[0]
    rates = {}
    for backend in options.backends:
        try:
            rates[backend] = run_peer(options, backend, files, files.warm_up)[str(files.warm_up)]["rate"]
            show(f"peer on {backend}, trial", f"{rates[backend]:.1f} posts/s")
        except RuntimeError as error:
            show(f"peer on {backend}, trial", f"failed: {error}")
    return max(rates, key=rates.get)


def speed(options: argparse.Namespace, bank: str, parts: list[str], folder: Path) -> None:
    """Times the workloads that share one bank."""
    claims, product = BANKS[bank](options.data), Product(folder / "home", options.device)
    posts = {
        name: WORKLOADS[name].posts(options.data, max(round(WORKLOADS[name].size * options.scale), 1))
        for name in parts
    }
    streams = {name: write_lines(folder / f"{name}.jsonl", "text", texts) for name, texts in posts.items()}
    # These reach every model. On a GPU they must reach every worker too.
    openers = [FOREIGN_POST, *claims[: WARM_UP_POSTS - 1]]
    warm_up = first(openers, WARM_UP_POSTS if options.device == "cpu" else 1_000 * options.workers)
    files = Files(
        bank=folder / "bank.jsonl",
        models="multilingual" if bank == "foreign" else "english",
        warm_up=write_lines(folder / "warm-up.jsonl", "text", warm_up),
        lone=write_lines(folder / "lone.jsonl", "text", posts.get("on-topic", claims[:1])[:LONE_POSTS]),
    )
    write_entries(all_active(claims), files.bank)
    backend = fastest_backend(options, files)
    peer = run_peer(options, backend, files, *streams.values())
    for name, stream in streams.items():
        label = f"{name} ({len(posts[name]):,} posts, {len(claims):,} claims), peer on {backend}"
        show(label, f"{peer[str(stream)]['rate']:,.1f} posts/s")

    product.run("bank", "import", files.bank)
    # Prepares the models and embeds the bank, which happens once.
    product.run("classify", *openers[:3])

    def compare(name: str, rates: Iterator[tuple[str, float]]) -> None:
        for way, rate in rates:
            ratio = rate / peer[str(streams[name])]["rate"]
            show(f"{name}, {way}", f"{rate:,.0f} posts/s, {ratio:.2f}x the peer")

    for name, stream in streams.items():
        compare(name, in_process(options, product, files, stream))
    if not {"batch", "unary"} & set(options.ways):
        return
    with product.serving("--workers", options.workers) as (address, _):
        with Client(address) as client:
            # This waits for the multilingual models, if the bank needs them.
            list(client.classify_many(openers[:3]))
        drive(address, options.workers, files.warm_up, concurrency=WARM_UP_POSTS * options.workers)
        for name, stream in streams.items():
            compare(name, served(options, address, stream))
        if "on-topic" in streams:
            median = drive(address, 1, files.lone, concurrency=1).steps[0].latency_ms.p50
            show(
                "on-topic, one post at a time, median",
                f"{median:.1f} ms; the peer's is {peer['median_ms']:.1f} ms",
            )


def in_process(
    options: argparse.Namespace, product: Product, files: Files, stream: Path
) -> Iterator[tuple[str, float]]:
    if "library" in options.ways:
        command = [sys.executable, HERE / "library_rate.py", str(options.workers), files.warm_up, stream]
        yield "library", float(subprocess.check_output(command, env=product.environment()))
    if "command" in options.ways:
        finished = product.run("classify", "--input", stream, "--workers", options.workers)
        yield "command line, start-up included", finished.output.count("\n") / finished.seconds


def drive(address: str, workers: int, stream: Path, **plan: object):
    spread = {"connections": 8 * workers, "processes": max(workers // 3, 1)} if workers > 1 else {}
    usual = {
        "input": stream,
        "server": address,
        "repeat": False,
        "warm_up": 0,
        "duration": 600,
        "timeout": 600,
    }
    report = load(Plan(**usual | spread | plan))
    if not report.plan.find_rate and (errors := report.steps[0].errors):
        raise SystemExit(f"calls failed: {errors}")
    return report


def served(options: argparse.Namespace, address: str, stream: Path) -> Iterator[tuple[str, float]]:
    send = partial(drive, address, options.workers, stream)
    if "batch" in options.ways:
        [step] = send(call=Call.BATCH, batch_size=128, concurrency=8 * options.workers).steps
        yield "BatchClassify", step.achieved_rate
    if "unary" in options.ways:
        yield "Classify", send(concurrency=256 * options.workers).steps[0].achieved_rate
    if goal := options.latency_goal:
        search = {"find_rate": True, "latency_goal_ms": goal, "repeat": True, "duration": 4, "timeout": 30}
        rate = send(call=Call.BATCH, batch_size=8, **search).highest_rate
        yield f"highest rate in batches of 8 with p99 under {goal:g} ms", rate or 0


def quality(options: argparse.Namespace, folder: Path) -> None:
    """Each post of the held-out subjects against all their claims. The peer cannot read a reply's context."""
    from sklearn.metrics import f1_score

    product = Product(folder / "home", options.device)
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
        "peer": run_peer(options, options.backends[0], Files(bank, "english", one, one), posts)[str(posts)][
            "stances"
        ],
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
    parser.add_argument("--workers", type=int, default=1, help="claimsieve's processes")
    parser.add_argument("--only", nargs="+", choices=(*WORKLOADS, "quality"), default=USUAL_PARTS)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS, help="how claimsieve is called")
    parser.add_argument("--scale", type=float, help=f"of the numbers of posts; {GPU_SCALE} on a GPU")
    parser.add_argument("--latency-goal", type=float, help="also find the highest rate with this p99, in ms")
    parser.add_argument(
        "--backends",
        nargs="+",
        choices=("openvino", "onnx", "torch"),
        help="the peer's; of several, the fastest is used. By default openvino, or torch on a GPU",
    )
    parser.add_argument("--peer-python", help="by default one is installed under build/")
    options = parser.parse_args()
    gpu = options.device == "cuda"
    options.scale = options.scale or (GPU_SCALE if gpu else 1)
    options.backends = options.backends or ["torch" if gpu else "openvino"]
    options.peer_python = options.peer_python or peer_python()
    started = time.perf_counter()
    for bank in BANKS:
        if parts := [name for name in WORKLOADS if name in options.only and WORKLOADS[name].bank == bank]:
            with tempfile.TemporaryDirectory() as folder:
                speed(options, bank, parts, Path(folder))
            show("time so far", f"{time.perf_counter() - started:.0f} s")
    if "quality" in options.only:
        with tempfile.TemporaryDirectory() as folder:
            quality(options, Path(folder))


if __name__ == "__main__":
    main()
