"""How soon a new claim's first 20 hits come from 50,000 embedded posts, in the console and at the shell.

Usage: python benchmarks/first_hits.py PUBLIC_DATA_FOLDER

The posts are Constraint's COVID-19 tweets among everyday ones. They are kept under build/, since embedding
them takes minutes.
"""

import re
import sys
import time
from pathlib import Path

import httpx

import harness
from harness import Product, show, write_lines

POSTS = 50_000
HITS = 20
# Each has well over 20 agreeing posts.
CLAIMS = (
    "Hydroxychloroquine cures COVID-19.",
    "The coronavirus was made in a laboratory.",
    "A home remedy can cure the coronavirus.",
    "COVID-19 cases are rising in India.",
    "Wearing a mask slows the spread of COVID-19.",
)


def at_shell(name: str, product: Product, file: Path, *options: str) -> None:
    for number, claim in enumerate(("The virus is a hoax.", *CLAIMS)):
        done = product.run("search", "--input", file, "--agrees-with", claim, "--limit", HITS, *options)
        show(
            f"{name}: {claim if number else 'the first search, which embeds what is new'}",
            f"{len(done.output.splitlines())} hits in {done.seconds:.1f} s",
        )


def in_console(product: Product, file: Path) -> None:
    with (
        product.serving(command="console") as (address, _),
        httpx.Client(base_url=address, follow_redirects=True, timeout=None, trust_env=False) as web,
    ):
        csrf = re.search(r'name="csrf" value="(\w+)"', web.get("/").text)[1]
        known = re.search(r'href="/explore/(\w+)"', web.get("/explore").text)
        collection = (
            known[1]
            if known
            else web.post(
                "/explore", data={"csrf": csrf}, files={"file": (file.name, file.read_bytes())}
            ).url.path.split("/")[-1]
        )
        for number, claim in enumerate(("The virus is a hoax.", *CLAIMS)):
            start = time.perf_counter()
            page = web.post("/search", data={"csrf": csrf, "collection": collection, "agrees_with": claim})
            while (
                hits := int(re.search(r'id="count">(\d+)', page.text)[1])
            ) < HITS and "data-running" in page.text:
                time.sleep(0.1)
                page = web.get(page.url)
            show(
                f"console: {claim if number else 'the first search, which loads or embeds'}",
                f"{hits} hits in {time.perf_counter() - start:.1f} s",
            )
            web.post(f"{page.url.path}/cancel", data={"csrf": csrf})


def main(data: Path) -> None:
    product = Product(Path(__file__).parent.parent / "build/first-hits")
    product.home.mkdir(parents=True, exist_ok=True)
    file = write_lines(
        product.home / "posts.jsonl",
        "text",
        (harness.on_topic(data, every_split=True) + harness.everyday(data))[:POSTS],
    )
    at_shell("shell", product, file)
    with product.serving() as (address, _):
        at_shell("--server", product, file, "--server", address)
    in_console(product, file)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
