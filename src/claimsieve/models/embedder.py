"""Sentence and token vectors from one forward pass."""

from collections.abc import Sequence
from dataclasses import dataclass

from claimsieve.batching import Batcher, off_loop
from claimsieve.models.gate import Gate
from claimsieve.models.inputs import Tokens
from claimsieve.models.runtime import Floats, Model, pool


@dataclass(frozen=True, slots=True)
class Embedding:
    vector: Floats
    """Of unit length."""
    tokens: Floats
    """One row a token, the two special ones at the ends included. Not scaled."""


class Embedder:
    def __init__(self, model: Model) -> None:
        self.model = model
        gate_file = model.recipe.gate_file
        self.gate = Gate.from_file(gate_file, model.encode) if gate_file else None
        self._batcher = Batcher(self._run, model.policy)

    async def embed(self, texts: Sequence[str]) -> list[Embedding]:
        tokens = await off_loop(lambda: self.model.encode(list(texts)), sum(map(len, texts)))
        return await self._batcher.submit(tokens, [len(item.ids) for item in tokens])

    def _run(self, batch: list[Tokens], width: int) -> list[Embedding]:
        outputs = self.model.run(batch, width)
        unpadded = (output[: len(tokens.ids)] for output, tokens in zip(outputs, batch, strict=True))
        return [Embedding(pool(tokens, self.model.recipe.manifest.pooling), tokens) for tokens in unpadded]
