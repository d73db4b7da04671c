"""Takes a claim's multilingual vector to the main embedder's gate, to be compared with English posts.

With it, an English post is embedded for a bank's few entries in other languages only if it may be near one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from claimsieve.errors import FailedPreconditionError
from claimsieve.models.gate import GateText
from claimsieve.models.recipe import Recipe
from claimsieve.models.runtime import Floats
from claimsieve.models.vectors import unit_rows


@dataclass(frozen=True, slots=True)
class Bridge:
    matrix: Floats
    """From the multilingual embedder's vectors to the gate's."""
    threshold: float
    models: str
    """Names the gate and the weights that it was fitted between. It is of no use between any others."""

    @classmethod
    def from_recipe(cls, multilingual: Recipe) -> Self | None:
        if multilingual.bridge_file is None:
            return None
        try:
            with safe_open(multilingual.bridge_file, "numpy") as file:
                return cls(
                    file.get_tensor("matrix"), file.get_tensor("threshold").item(), file.metadata()["models"]
                )
        except (OSError, KeyError, TypeError, SafetensorError) as error:
            raise FailedPreconditionError(f"{multilingual.bridge_file} is not a bridge: {error}") from None

    def to_bytes(self) -> bytes:
        tensors = {
            "matrix": np.ascontiguousarray(self.matrix),
            "threshold": np.array([self.threshold], np.float32),
        }
        return save(tensors, {"models": self.models})

    def scores(self, posts: Sequence[GateText], embedded: Floats) -> list[float]:
        """The highest cosine of each post, or one of its sentences, with any of the multilingual vectors."""
        claims = unit_rows(embedded @ self.matrix)
        return [float((post.vectors @ claims.T).max()) for post in posts]


def models_of(main: Recipe, multilingual: Recipe) -> str:
    return f"{main.gate_digest}-{multilingual.weights_digest}"
