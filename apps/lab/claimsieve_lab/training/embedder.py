"""Trains the embedder to put a post nearest to the claims that it is about, whatever its stance.

Both of the retriever's uses are trained: the sentence vectors alone, and together with BERTScore.
"""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch.nn.functional import cross_entropy, normalize, one_hot, pad

from claimsieve.errors import InvalidArgumentError
from claimsieve.models.inputs import Tokens
from claimsieve.text import clean, cleaned_pair
from claimsieve.types import Stance
from claimsieve_lab.export.writer import write_recipe
from claimsieve_lab.training.adapters import open_trainee
from claimsieve_lab.training.loop import Batch, fit, mixed_precision, tensors, torch_device
from claimsieve_lab.training.run import Run

log = logging.getLogger(__name__)

# Sentence vectors, token vectors and the mask.
Embedded = tuple[torch.Tensor, torch.Tensor, torch.Tensor]

_TEXTS_AT_ONCE = {"cpu": 16, "cuda": 256}
_SCALE = 20.0
# The score of "no claim", which competes with the claims and so fixes the scale that the cut-off relies on.
_NOTHING = 0.35
_NEGATIVES_A_POST = 2
# As in retrieval, BERTScore is computed for a post's nearest claims only. It is costly.
_BERTSCORE_CLAIMS = 4
# Two claims this near are often one claim twice, so an unlabelled one is not pushed away.
_SAME_CLAIM = 0.8


@dataclass(slots=True)
class _Labels:
    about: list[int] = field(default_factory=list)
    not_about: list[int] = field(default_factory=list)


def train_embedder(run: Run) -> None:
    settings, device = run.settings, torch_device(run.machine.device)
    claims: dict[str, int] = {}
    posts: dict[str, _Labels] = defaultdict(_Labels)
    for item in run.train:
        claim = claims.setdefault(clean(item.pair.claim), len(claims))
        # The retriever searches for context, shared text and links apart, so the label may not be the post's.
        pair = cleaned_pair(item.pair)
        if not (pair.context or pair.shared or (pair.link_text and item.stance is not Stance.UNRELATED)):
            labels = posts[pair.post]
            (labels.not_about if item.stance is Stance.UNRELATED else labels.about).append(claim)
    if not any(labels.about for labels in posts.values()):
        raise InvalidArgumentError("has no post that is about a claim", "--input")
    log.info("Training on %d posts and %d claims on %s", len(posts), len(claims), device)
    trainee = open_trainee(settings, "embedder", run.machine.home)
    encode, network, known = trainee.encoder(), trainee.network(device), list(posts.values())
    post_tokens, claim_tokens = encode(list(posts)), encode(list(claims))

    def embed_alike(tokens: Sequence[Tokens]) -> Embedded:
        ids, mask, types = tensors(tokens, trainee.manifest.pad_id, device)
        states = network(ids, mask, types).float() * mask[..., None]
        pooled = states[:, 0] if trainee.manifest.pooling == "cls" else states.sum(1)
        return normalize(pooled, dim=-1), normalize(states, dim=-1), mask

    def embed(tokens: Sequence[Tokens]) -> Embedded:
        """In groups of like length, so that one long text does not pad all the others."""
        groups, restore = _by_length(tokens, _TEXTS_AT_ONCE[device.type])
        vectors, states, masks = zip(*map(embed_alike, groups), strict=True)
        width = masks[-1].shape[1]
        return (
            torch.cat(vectors)[restore],
            torch.cat([pad(part, (0, 0, 0, width - part.shape[1])) for part in states])[restore],
            torch.cat([pad(part, (0, width - part.shape[1])) for part in masks])[restore],
        )

    with torch.no_grad(), mixed_precision(device):
        network.eval()
        groups, restore = _by_length(claim_tokens, _TEXTS_AT_ONCE[device.type])
        guide = torch.cat([embed_alike(group)[0] for group in groups])[restore]

    def loss_of(batch: Batch) -> torch.Tensor:
        random = np.random.default_rng(batch)
        chosen = [int(random.choice(known[row].about)) if known[row].about else None for row in batch]
        near = (
            int(claim)
            for row in batch
            for claim in random.permutation(known[row].not_about)[:_NEGATIVES_A_POST]
        )
        wanted = dict.fromkeys(claim for claim in (*chosen, *near) if claim is not None)
        columns = {claim: at for at, claim in enumerate(wanted)}
        ignored = (
            (guide[[claim or 0 for claim in chosen]] @ guide[list(columns)].T > _SAME_CLAIM).cpu().numpy()
        )
        for at, row in enumerate(batch):
            ignored[at] &= chosen[at] is not None
            for listed, skip in ((known[row].about, True), ([*known[row].not_about, chosen[at]], False)):
                ignored[at, [columns[claim] for claim in listed if claim in columns]] = skip
        post_vectors, post_states, post_mask = embed([post_tokens[row] for row in batch])
        claim_vectors, claim_states, claim_mask = embed([claim_tokens[claim] for claim in columns])
        with torch.autocast(device.type, enabled=False):
            dense = post_vectors @ claim_vectors.T
        dense = dense.masked_fill(torch.from_numpy(ignored).to(device), -torch.inf)
        answers = torch.tensor(
            [len(columns) if claim is None else columns[claim] for claim in chosen], device=device
        )
        is_answer = one_hot(answers, len(columns) + 1)[:, :-1]
        nearest = (dense.detach() + 2 * is_answer).topk(min(_BERTSCORE_CLAIMS, len(columns))).indices
        near_states = claim_states.index_select(0, nearest.flatten())
        near_states = near_states.view(*nearest.shape, *claim_states.shape[1:])
        similarity = torch.einsum("pid,pcjd->pcij", post_states, near_states)
        precision = _mean_of_words(similarity.max(3).values, post_mask[:, None])
        recall = _mean_of_words(similarity.max(2).values, claim_mask[nearest])
        hybrid = torch.full_like(dense, -torch.inf).scatter(
            1, nearest, 0.5 * (dense.gather(1, nearest) + precision + recall)
        )
        losses = (
            cross_entropy(_SCALE * pad(scores, (0, 1), value=nothing), answers)
            for scores, nothing in ((dense, _NOTHING), (hybrid, 1.5 * _NOTHING))
        )
        return torch.stack(list(losses)).mean()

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


def _by_length(tokens: Sequence[Tokens], size: int) -> tuple[list[list[Tokens]], list[int]]:
    """Groups from the shortest to the longest, and the positions that put their items back in order."""
    order = np.argsort([len(item.ids) for item in tokens])
    groups = [[tokens[row] for row in order[at : at + size]] for at in range(0, len(order), size)]
    return groups, np.argsort(order).tolist()


def _mean_of_words(best: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    """As in BERTScore, the special tokens at both ends are not scored."""
    scored = mask[..., 2:]
    return (best[..., 1:-1].float() * scored).sum(-1) / scored.sum(-1).clamp(min=1)
