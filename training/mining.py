"""Finds the claims that posts come near, with the product's own retriever."""

import asyncio
from collections.abc import Iterable, Sequence

from claimsieve import calls
from claimsieve.text import clean
from claimsieve.types import Candidate, Entry, Query
from claimsieve_retriever import startup
from claimsieve_retriever.settings import RetrieverSettings


def ranked(
    posts: Sequence[str], bank: Sequence[Entry], count: int, embedder: str
) -> list[Sequence[Candidate]]:
    async def search() -> list[Sequence[Candidate]]:
        retriever = await startup.over_entries(RetrieverSettings(embedder=embedder), "mined", bank)
        request = calls.RetrieveRequest(tuple(Query(clean(post)) for post in posts), top_k=count)
        return [ranking.matches for ranking in (await retriever.retrieve(request)).rankings]

    return asyncio.run(search())


def nearest(posts: Sequence[str], claims: Iterable[str], count: int) -> list[Sequence[Candidate]]:
    """With the published embedder, which has seen none of these posts."""
    bank = [Entry(str(number), claim) for number, claim in enumerate(dict.fromkeys(claims))]
    return ranked(posts, bank, count, "minilm")
