"""The best pipeline that a user could assemble: MiniLM, FAISS, a 0.45 gate, the top 3, and DeBERTa NLI.

Usage: python peer.py BACKEND DEVICE english|multilingual BANK WARM_UP_POSTS LATENCY_POSTS POSTS...

It runs in an environment of its own and prints JSON. Loading the models and indexing the bank are not timed.
"""

import json
import statistics
import sys
import time
from pathlib import Path

import faiss
import torch
from sentence_transformers import CrossEncoder, SentenceTransformer

MODELS = {
    "english": ("sentence-transformers/all-MiniLM-L6-v2", "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"),
    "multilingual": (
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
    ),
}
EXPORTED = Path(__file__).parents[1] / "build/peer-models"
GATE = 0.45
TOP = 3
BATCH = {"cpu": 16, "cuda": 256}
STANCES = {"entailment": "agree", "contradiction": "disagree", "neutral": "discuss"}


def load(kind: type, name: str, **options: object):
    """Exporting a model to another back end takes up to a minute, so the export is kept."""
    if options["backend"] == "torch":
        return kind(name, **options)
    folder = EXPORTED / str(options["backend"]) / name
    if not (folder / "complete").exists():
        kind(name, **options).save_pretrained(str(folder))
        (folder / "complete").touch()
    return kind(str(folder), **options)


class Peer:
    def __init__(self, backend: str, device: str, models: str, claims: list[str]) -> None:
        options = {"device": device, "backend": backend}
        if backend == "torch":
            options["model_kwargs"] = {"dtype": torch.float16 if device == "cuda" else torch.bfloat16}
        self.batch = BATCH[device]
        self.embedder = load(SentenceTransformer, MODELS[models][0], **options)
        self.nli = load(CrossEncoder, MODELS[models][1], max_length=512, **options)
        self.stances = [STANCES[label] for _, label in sorted(self.nli.config.id2label.items())]
        self.claims = claims
        vectors = self.embed(claims)
        self.index = faiss.IndexFlatIP(vectors.shape[1])
        self.index.add(vectors)

    def embed(self, texts: list[str]):
        return self.embedder.encode(texts, batch_size=4 * self.batch, normalize_embeddings=True).astype(
            "float32"
        )

    def classify(self, posts: list[str]) -> list[dict[str, str]]:
        """For each post, its stance by claim."""
        scores, rows = self.index.search(self.embed(posts), TOP)
        pairs = [
            (post, self.claims[rows[post, rank]])
            for post, rank in zip(*(scores >= GATE).nonzero(), strict=True)
        ]
        pairs.sort(key=lambda pair: len(posts[pair[0]]) + len(pair[1]))
        found: list[dict[str, str]] = [{} for _ in posts]
        if pairs:
            logits = self.nli.predict([(posts[post], claim) for post, claim in pairs], batch_size=self.batch)
            for (post, claim), label in zip(pairs, logits.argmax(axis=1), strict=True):
                found[post][claim] = self.stances[label]
        return found


def column(path: str, name: str) -> list[str]:
    return [json.loads(line)[name] for line in Path(path).read_text(encoding="utf-8").splitlines()]


def main(
    backend: str, device: str, models: str, bank: str, warm_up: str, one_at_a_time: str, *streams: str
) -> None:
    peer = Peer(backend, device, models, column(bank, "claim"))
    peer.classify(column(warm_up, "text"))
    result: dict[str, object] = {}
    for stream in streams:
        posts = column(stream, "text")
        start = time.perf_counter()
        stances = peer.classify(posts)
        result[stream] = {"rate": len(posts) / (time.perf_counter() - start), "stances": stances}
    waits = []
    for post in column(one_at_a_time, "text"):
        start = time.perf_counter()
        peer.classify([post])
        waits.append(1000 * (time.perf_counter() - start))
    print(json.dumps(result | {"median_ms": statistics.median(waits)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
