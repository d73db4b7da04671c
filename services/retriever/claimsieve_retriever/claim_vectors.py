"""The bank's embeddings, stored by model and text so that each is computed once."""

import asyncio
import hashlib
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from claimsieve.errors import UnavailableError
from claimsieve.models.embedder import Embedder, Embedding
from claimsieve.models.runtime import Floats
from claimsieve.models.vectors import in_8_bits
from claimsieve_retriever.vector_store import VectorStore

log = logging.getLogger(__name__)

_TEXTS_A_WRITE = 512
# About 9 kB a wording, so 140 MB.
_CLAIMS_IN_MEMORY = 16_384
# The multilingual embedder is a second one in the process, and beside it reading a claim costs little.
_MULTILINGUAL_CLAIMS_IN_MEMORY = 4_096
_PROGRESS_SECONDS = 3
_COUNT_BYTES = 4
# Part of the file's name. Raise it when the same model and text come to be stored differently.
_FORMAT_VERSION = 2


def _key(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=16).digest()


class ClaimVectors:
    def __init__(self, embedder: Embedder, home: Path | None, *, any_language: bool = False) -> None:
        """With no `home` they are kept in memory. `any_language` is for the embedder of last resort."""
        self._any_language = any_language
        self._embedder = embedder
        self.gate = embedder.gate
        model = embedder.model
        name = f"{model.recipe.weights_digest}-{model.target.precision}-v{_FORMAT_VERSION}.sqlite"
        self._store = VectorStore(home and home / "embeddings" / name)
        self.tokens = lru_cache(_MULTILINGUAL_CLAIMS_IN_MEMORY if any_language else _CLAIMS_IN_MEMORY)(
            self._read_tokens
        )
        self._languages = model.recipe.manifest.languages
        self.multilingual = len(self._languages) > 1

    def takes(self, language: str) -> bool:
        return self._any_language or language in self._languages

    async def sentences(self, texts: Sequence[str]) -> Floats:
        """Computes and stores what is missing. Afterwards `tokens` works for these texts too."""
        found = await asyncio.to_thread(self._read_sentences, texts)
        missing = sorted(set(texts) - found.keys(), key=lambda text: (len(text), text))
        reported = time.monotonic()
        for start in range(0, len(missing), _TEXTS_A_WRITE):
            part = missing[start : start + _TEXTS_A_WRITE]
            embeddings = await self._embedder.embed(part)
            await asyncio.to_thread(self._write, part, embeddings)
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
            stored = self._store.read("sentences", list(by_key))
            found.update({by_key[key]: np.frombuffer(vector, np.float32) for key, vector in stored.items()})
        return found

    def _read_tokens(self, text: str) -> NDArray[np.int8]:
        """Token vectors are read only when a search needs them, so damage to them is repaired here."""
        key = _key(text)
        packed = self._store.read("tokens", [key]).get(key)
        if packed is None:
            packed = _pack_tokens(self._embedder.model.run_one(text))
            # The search has its vectors, and need not fail because the disk is full.
            with suppress(UnavailableError):
                self._store.write({"tokens": {key: packed}})
        return _unpack_tokens(packed)

    def _write(self, texts: Sequence[str], embeddings: Sequence[Embedding]) -> None:
        by_key = dict(zip(map(_key, texts), embeddings, strict=True))
        self._store.write(
            {
                "tokens": {key: _pack_tokens(embedding.tokens) for key, embedding in by_key.items()},
                "sentences": {key: embedding.vector.tobytes() for key, embedding in by_key.items()},
            }
        )


def _pack_tokens(tokens: Floats) -> bytes:
    """Only a token's direction is used, so it needs no scale beside its 8-bit values."""
    return len(tokens).to_bytes(_COUNT_BYTES) + in_8_bits(tokens).tobytes()


def _unpack_tokens(packed: bytes) -> NDArray[np.int8]:
    count = int.from_bytes(packed[:_COUNT_BYTES])
    return np.frombuffer(packed, np.int8, offset=_COUNT_BYTES).reshape(count, -1)
