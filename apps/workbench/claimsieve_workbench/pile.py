"""Posts to ask questions of, with their words and embeddings, each worked out once."""

import asyncio
import hashlib
import re
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import islice
from pathlib import Path

import numpy as np
import regex
from numpy.typing import NDArray
from safetensors.numpy import load, save

from claimsieve import caller, calls, limits
from claimsieve.bulk import Pace, in_batches
from claimsieve.checksums import verified, with_checksum
from claimsieve.errors import AbortedError, FailedPreconditionError
from claimsieve.files import replacing
from claimsieve.folding import folded
from claimsieve.text import SUPPORTED_LANGUAGES, clean, find_urls, language_of, own_text, read_link
from claimsieve.text.keywords import phrase_pattern, prefix_pattern, searchable
from claimsieve.types import Link, Post

Progress = Callable[[str, int, int], None]
"""Gets what is being done, the posts done and the posts in all."""

# Stored in blocks by their content, so a run that was cut short goes on, and so does a file that has grown.
_POSTS_A_BLOCK = 2_048
_OTHER_LANGUAGES = frozenset(SUPPORTED_LANGUAGES) - {"en"}
_UNUSED_SECONDS = 30 * 24 * 3600


@dataclass(frozen=True, slots=True)
class _Vectors:
    model: str
    passages: NDArray[np.float32]
    owners: NDArray[np.int64]


class Pile:
    def __init__(self, posts: Sequence[Post], cache: Path, *, multilingual: bool = False) -> None:
        self.posts = posts
        self._multilingual = multilingual
        self._subsets: dict[bool, Pile] = {}
        self._cache = cache
        self._vectors: _Vectors | None = None
        self._embedding = asyncio.Lock()

    def holding(self, groups: Iterable[Sequence[str]]) -> list[int]:
        """The posts with a word or phrase of every group, however inflected. A final * is any ending."""
        rows = list(range(len(self.posts)))
        for group in groups:
            whole = [word for word in group if not word.endswith("*")]
            phrases = cache(partial(_phrases, whole))
            starts = "|".join(prefix_pattern(word.rstrip("*")) for word in group if word not in whole)
            opening = regex.compile(starts, regex.V1)
            rows = [
                row
                for row in rows
                if (whole and phrases(self._words[row][0]).search(self._words[row][1]))
                or (starts and opening.search(folded(_with_links(self.posts[row]))))
            ]
        return rows

    async def nearness(
        self, gateway: calls.GatewayService, texts: Sequence[str], progress: Progress
    ) -> NDArray[np.float32]:
        """For each post, the highest cosine of any of its passages with any of the texts."""
        foreign_claim = any(language_of(clean(text)) != "en" for text in texts)
        words = await asyncio.to_thread(lambda: self._words)
        rows = [row for row, (code, _) in enumerate(words) if foreign_claim or code in _OTHER_LANGUAGES]
        nearest = await self._cosines(gateway, texts, progress)
        if rows:
            subset = Pile([self.posts[row] for row in rows], self._cache, multilingual=True)
            subset = self._subsets.setdefault(foreign_claim, subset)
            # Without that model these posts cannot be judged either, so their order does not matter.
            with suppress(FailedPreconditionError):
                nearest[rows] = await subset._cosines(gateway, texts, progress)
        return nearest

    async def _cosines(
        self, gateway: calls.GatewayService, texts: Sequence[str], progress: Progress
    ) -> NDArray[np.float32]:
        model, queries, _ = await _embed(gateway, texts, self._multilingual)
        async with self._embedding:
            if self._vectors is None or self._vectors.model != model:
                self._vectors = await asyncio.create_task(self._load(gateway, model, progress))
        nearest = np.full(len(self.posts), -1, np.float32)
        if len(queries) and len(self._vectors.owners):
            cosines = (
                self._vectors.passages.reshape(len(self._vectors.owners), -1) @ queries.astype(np.float32).T
            )
            np.maximum.at(nearest, self._vectors.owners, cosines.max(axis=1))
        return nearest

    @cached_property
    def _words(self) -> list[tuple[str, str]]:
        """Each post's language and its searchable words."""
        return list(map(_words_of, self.posts))

    async def _load(self, gateway: calls.GatewayService, model: str, progress: Progress) -> _Vectors:
        """A task of its own, since it is backfill and the search that needs it is not."""
        caller.current.set(replace(caller.current.get(), backfill=True))
        self._cache.mkdir(parents=True, exist_ok=True)
        blocks = []
        for start in range(0, len(self.posts), _POSTS_A_BLOCK):
            texts = [_searched(post) for post in self.posts[start : start + _POSTS_A_BLOCK]]
            path = self._cache / hashlib.sha256(repr((model, texts)).encode()).hexdigest()[:32]
            if stored := _read_block(path):
                block = load(stored)
            else:

                def moved(done: int, before: int = start) -> None:
                    progress("Embedding", before + done, len(self.posts))

                used, vectors, counts = await _embed(gateway, texts, self._multilingual, moved)
                if used != model:
                    raise AbortedError("the server's embedder has changed; search again") from None
                block = {"vectors": vectors.ravel(), "counts": counts}
                with replacing(path) as file:
                    file.write(with_checksum(path.name.encode(), save(block)))
            blocks.append(block)
        for path in self._cache.iterdir():
            if path.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                path.unlink(missing_ok=True)
        counts = np.concatenate([block["counts"] for block in blocks])
        passages = np.concatenate([block["vectors"] for block in blocks], dtype=np.float32)
        return _Vectors(model, passages, np.repeat(np.arange(len(counts)), counts))


def _read_block(path: Path) -> bytes | None:
    """None if the block is missing or damaged. Reading counts as a use, which keeps it in the cache."""
    try:
        stored = path.read_bytes()
        path.touch()
    except OSError:
        return None
    return verified(path.name.encode(), stored)


def _words_of(post: Post) -> tuple[str, str]:
    """As sent too, since cleaning drops links and opening mentions, which analysts search for."""
    text = _with_links(post)
    cleaned = clean(text)
    language = language_of(cleaned, post.language)
    return language, "\n".join(searchable(form, language) for form in dict.fromkeys((text, cleaned)))


def _phrases(keywords: Sequence[str], language: str) -> re.Pattern[str]:
    patterns = {phrase_pattern(form, language) for keyword in keywords for form in (keyword, clean(keyword))}
    return re.compile("|".join(filter(None, patterns)) or "(?!)")


def _with_links(post: Post) -> str:
    links = (text for link in post.links for text in (link.title, link.description, link.url))
    return "\n".join([own_text(post), *filter(None, links)])


def _searched(post: Post) -> str:
    """A reply's claim is found through what it replies to, and a shared page's through its link."""
    in_text = (Link(url) for *_, url in islice(find_urls(post.text), limits.LINKS))
    beside = (post.context, *(read_link(link).words for link in (*post.links, *in_text)))
    text = "\n\n".join([own_text(post), *filter(None, beside)])[: limits.POST_CHARS]
    return text if text.strip() else "\N{ZERO WIDTH SPACE}"


async def _embed(
    gateway: calls.GatewayService,
    texts: Sequence[str],
    multilingual: bool,
    moved: Callable[[int], None] = lambda _: None,
) -> tuple[str, NDArray[np.float16], NDArray[np.int64]]:
    answers: list[calls.EmbedResponse] = []
    counts: list[int] = []
    async for _, answer in in_batches(
        texts, len, lambda batch: gateway.embed(calls.EmbedRequest(batch, multilingual)), Pace(256)
    ):
        answers.append(answer)
        counts += answer.counts
        moved(len(counts))
    values = np.frombuffer(b"".join(answer.vectors for answer in answers), "<f2")
    models = " ".join(sorted({answer.model for answer in answers}))
    return models, values.reshape(sum(counts), -1) if len(values) else values, np.array(counts, np.int64)
