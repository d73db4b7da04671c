"""Chooses the English posts that are worth comparing with a bank's entries in other languages."""

from collections.abc import Mapping

import numpy as np

from claimsieve.models.bridge import Bridge
from claimsieve.models.gate import Gate
from claimsieve.types import Query
from claimsieve_retriever.index.bank_index import Layer
from claimsieve_retriever.index.marks import Marks

# Against more rows nearly every post crosses.
_MOST_ROWS = 256


def crossing(
    queries: Mapping[int, Query], gate: Gate, bridge: Bridge, layer: Layer, marks: Marks
) -> dict[int, Query]:
    """Those that may be near one of the layer's wordings, or an example that is marked for their entries."""
    rows, snapshot = np.flatnonzero(layer.allowed), layer.snapshot
    if len(rows) > _MOST_ROWS:
        return dict(queries)
    assert snapshot.dense is not None
    examples = marks.vectors_of({snapshot.wordings[row].entry.id for row in rows.tolist()})
    vectors = np.vstack([snapshot.dense.vectors(rows), *examples])
    scores = bridge.scores(gate.read_posts([query.text for query in queries.values()]), vectors)
    return {at: queries[at] for at, score in zip(queries, scores, strict=True) if score >= bridge.threshold}
