"""The bank's embeddings, stored by model and text so that each is computed once."""

import asyncio
import hashlib
import logging
import sqlite3
import threading
import time
from collections.abc import Sequence
from contextlib import nullcontext
from functools import lru_cache
from pathlib import Path

import numpy as np
from filelock import FileLock

from claimsieve.errors import FailedPreconditionError, UnavailableError
from claimsieve.models.embedder import Embedder, Embedding, unit_rows
from claimsieve.models.runtime import Floats

log = logging.getLogger(__name__)

_TEXTS_A_WRITE = 512
# About 35 kB a claim, so 140 MB.
_CLAIMS_IN_MEMORY = 4_096
_PROGRESS_SECONDS = 3
_SCHEMA = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS sentences (key BLOB PRIMARY KEY, vector BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS tokens (key BLOB PRIMARY KEY, count INTEGER NOT NULL, vectors BLOB NOT NULL);
"""


def _key(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=16).digest()


class ClaimVectors:
    def __init__(self, embedder: Embedder, home: Path | None) -> None:
        """With no `home` they are kept in memory."""
        self._embedder = embedder
        model = embedder.model
        path = home and home / "embeddings" / f"{model.recipe.weights_digest}-{model.target.precision}.sqlite"
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = threading.Lock()
        try:
            self._database = sqlite3.connect(path or ":memory:", timeout=120, check_same_thread=False)
            with FileLock(f"{path}.lock") if path else nullcontext():
                self._database.executescript(_SCHEMA)
        except sqlite3.DatabaseError as error:
            raise FailedPreconditionError(
                f"cannot open {path} ({error}); it is a cache, and safe to delete"
            ) from None
        self.tokens = lru_cache(_CLAIMS_IN_MEMORY)(self._read_tokens)

    async def sentences(self, texts: Sequence[str]) -> Floats:
        """Computes and stores what is missing. Afterwards `tokens` works for these texts too."""
        found = await asyncio.to_thread(self._read_sentences, texts)
        missing = sorted(set(texts) - found.keys(), key=lambda text: (len(text), text))
        reported = time.monotonic()
        for start in range(0, len(missing), _TEXTS_A_WRITE):
            part = missing[start : start + _TEXTS_A_WRITE]
            embeddings = await self._embedder.embed(part)
            try:
                await asyncio.to_thread(self._write, part, embeddings)
            except sqlite3.OperationalError as error:
                raise UnavailableError(f"the embeddings could not be stored: {error}") from None
            found |= {text: embedding.vector for text, embedding in zip(part, embeddings, strict=True)}
            if time.monotonic() - reported > _PROGRESS_SECONDS:
                log.info("Embedding the bank: %d of %d new wordings", start + len(part), len(missing))
                reported = time.monotonic()
        return await asyncio.to_thread(np.array, [found[text] for text in texts], np.float32)

    async def unstored(self, texts: Sequence[str]) -> list[Floats]:
        """For users' posts, which must leave no trace here."""
        return [embedding.vector for embedding in await self._embedder.embed(texts)]

    def _read_sentences(self, texts: Sequence[str]) -> dict[str, Floats]:
        found = {}
        for start in range(0, len(texts), _TEXTS_A_WRITE):
            by_key = {_key(text): text for text in texts[start : start + _TEXTS_A_WRITE]}
            query = f"SELECT key, vector FROM sentences WHERE key IN ({','.join('?' * len(by_key))})"
            with self._lock:
                rows = self._database.execute(query, list(by_key)).fetchall()
            found.update({by_key[key]: np.frombuffer(vector, np.float32) for key, vector in rows})
        return found

    def _read_tokens(self, text: str) -> Floats:
        with self._lock:
            count, data = self._database.execute(
                "SELECT count, vectors FROM tokens WHERE key = ?", [_key(text)]
            ).fetchone()
        return unit_rows(np.frombuffer(data, np.int8).reshape(count, -1).astype(np.float32))

    def _write(self, texts: Sequence[str], embeddings: Sequence[Embedding]) -> None:
        with self._lock, self._database as database:
            for text, embedding in zip(texts, embeddings, strict=True):
                # Only a token's direction is used, so it needs no scale beside its 8-bit values.
                tokens = np.rint(
                    embedding.tokens * (127 / np.abs(embedding.tokens).max(axis=1, keepdims=True))
                )
                row = (_key(text), len(tokens), tokens.astype(np.int8).tobytes())
                database.execute("INSERT OR IGNORE INTO tokens VALUES (?, ?, ?)", row)
                database.execute(
                    "INSERT OR IGNORE INTO sentences VALUES (?, ?)", (row[0], embedding.vector.tobytes())
                )
