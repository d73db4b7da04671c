"""Trains the embedder to put a post nearest to the claims that it is about, whatever its stance.

Both of the retriever's uses are trained: the sentence vectors alone, and together with BERTScore's recall.
"""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch.nn.functional import normalize

from claimsieve.errors import InvalidArgumentError
from claimsieve.models.inputs import Tokens
from claimsieve.text import clean
from claimsieve.types import Stance
from claimsieve_lab.export.writer import write_recipe
from claimsieve_lab.training.adapters import open_trainee
from claimsieve_lab.training.loop import Batch, fit, tensors, torch_device
from claimsieve_lab.training.run import Run

log = logging.getLogger(__name__)

_SCALE = 20.0
_NEGATIVES_A_POST = 2
# Two claims this near are often one claim twice, so an unlabelled one is not pushed away.
_SAME_CLAIM = 0.8


@dataclass(slots=True)
class _Labels:
    about: list[int] = field(default_factory=list)
    not_about: list[int] = field(default_factory=list)


def train_embedder(run: Run) -> None:
    settings, device = run.settings, torch_device(run.machine.device)
    claims: dict[str, int] = {}
    by_post: dict[str, _Labels] = defaultdict(_Labels)
    for item in run.train:
        claim = claims.setdefault(clean(item.pair.claim), len(claims))
        # The retriever finds a reply's claim through its context, so such a pair says nothing about the reply.
        if not item.pair.context:
            labels = by_post[clean(item.pair.post)]
            (labels.not_about if item.stance is Stance.UNRELATED else labels.about).append(claim)
    posts = {post: labels for post, labels in by_post.items() if labels.about}
    if not posts:
        raise InvalidArgumentError("has no post that is about a claim", "--input")
    log.info("Training on %d posts and %d claims on %s", len(posts), len(claims), device)
    trainee = open_trainee(settings, "embedder", run.machine.home)
    encode, network, known = trainee.encoder(), trainee.network(device), list(posts.values())
    post_tokens, claim_tokens = encode(list(posts)), encode(list(claims))

    def embed(tokens: Sequence[Tokens]) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        ids, mask, types = tensors(tokens, trainee.manifest.pad_id, device)
        states = network(ids, mask, types).float() * mask[..., None]
        pooled = states[:, 0] if trainee.manifest.pooling == "cls" else states.sum(1)
        return normalize(pooled, dim=-1), normalize(states, dim=-1), mask

    with torch.no_grad():
        network.eval()
        guide = torch.cat([embed(claim_tokens[at : at + 256])[0] for at in range(0, len(claim_tokens), 256)])

    def loss_of(batch: Batch) -> torch.Tensor:
        random = np.random.default_rng(batch)
        chosen = [int(random.choice(known[row].about)) for row in batch]
        near = (
            claim for row in batch for claim in random.permutation(known[row].not_about)[:_NEGATIVES_A_POST]
        )
        columns = {claim: at for at, claim in enumerate(dict.fromkeys([*chosen, *map(int, near)]))}
        ignored = (guide[chosen] @ guide[list(columns)].T > _SAME_CLAIM).cpu().numpy()
        for at, row in enumerate(batch):
            for listed, skip in ((known[row].about, True), ([*known[row].not_about, chosen[at]], False)):
                ignored[at, [columns[claim] for claim in listed if claim in columns]] = skip
        post_vectors, post_states, _ = embed([post_tokens[row] for row in batch])
        claim_vectors, claim_states, mask = embed([claim_tokens[claim] for claim in columns])
        with torch.autocast(device.type, enabled=False):
            dense = post_vectors @ claim_vectors.T
        best = torch.einsum("pid,cjd->pcji", post_states, claim_states).max(-1).values.float()
        # As in BERTScore, the special tokens at both ends are not scored.
        scored = mask[:, 2:]
        recall = (best[..., 1:-1] * scored).sum(-1) / scored.sum(-1).clamp(min=1)
        answers = torch.tensor([columns[claim] for claim in chosen], device=device)
        hidden = torch.from_numpy(ignored).to(device)
        scores = torch.cat([dense, (dense + recall) * 0.75]).masked_fill(hidden.repeat(2, 1), -torch.inf)
        return torch.nn.functional.cross_entropy(scores * _SCALE, answers.repeat(2))

    random = np.random.default_rng(settings.seed)
    cuts = range(settings.batch_size, len(known), settings.batch_size)
    batches = [
        batch for _ in range(settings.epochs) for batch in np.split(random.permutation(len(known)), cuts)
    ]
    checkpoint = run.checkpoint()
    fit(network, batches, loss_of, settings, checkpoint)
    card = run.card(trainee.source, "Measure it with `claimsieve evaluate retrieval`.")
    write_recipe(run.folder, trainee.model, trainee.tokenizer, trainee.source, trainee.manifest, card)
    checkpoint.path.unlink()
