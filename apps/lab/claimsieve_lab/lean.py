"""The forward passes that are trained and exported.

BERT, RoBERTa and DeBERTa get a lean one over the same weights: attention is one fused node, DeBERTa's
position projections are constants, and a classifier's last feed-forward block runs on the first token
alone. Other architectures are traced as they are.
"""

from typing import Any

import torch
from torch import Tensor, nn
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

# Low enough to mask, and still finite in fp16.
_MASKED = -10_000.0


def forward_pass(model: Any, *, classifier: bool, max_tokens: int) -> nn.Module:
    config = model.config
    bert = config.model_type in ("bert", "roberta", "xlm-roberta")
    deberta_v3 = (
        config.model_type == "deberta-v2"
        and getattr(config, "share_att_key", False)
        and getattr(config, "position_buckets", 0) > 0
        and set(config.pos_att_type) == {"c2p", "p2c"}
        and not getattr(config, "conv_kernel_size", 0)
    )
    return _Lean(model, classifier, max_tokens) if bert or deberta_v3 else _AsIs(model)


def pools_layers(model: Any) -> bool:
    """Whether a classifier reads the mean of every token in every layer, instead of the first token.

    A new task learns from that at once. The first token of an NLI model holds little but its old answer.
    """
    return bool(getattr(model.config, "pool_layers", False))


class _AsIs(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor) -> Any:
        types = (
            {"token_type_ids": token_type_ids} if getattr(self.model.config, "type_vocab_size", 0) > 1 else {}
        )
        return self.model(input_ids=input_ids, attention_mask=attention_mask, **types)[0]


def _attend(query: Tensor, key: Tensor, value: Tensor, bias: Tensor, heads: int, scale: float) -> Tensor:
    query, key, value = (_split_heads(part, heads) for part in (query, key, value))
    if query.is_cpu:
        # With bf16 and texts as short as posts, PyTorch's fused kernel trains up to six times slower.
        mixed = (query @ key.mT * scale + bias).softmax(-1) @ value
    else:
        mixed = nn.functional.scaled_dot_product_attention(query, key, value, attn_mask=bias, scale=scale)
    return mixed.transpose(1, 2).flatten(2)


class _FusedAttention(torch.autograd.Function):
    @staticmethod
    def forward(_: Any, *arguments: Any) -> Tensor:
        return _attend(*arguments)

    @staticmethod
    def symbolic(graph: Any, query: Any, key: Any, value: Any, bias: Any, heads: int, scale: float) -> Any:
        absent = graph.op("prim::Constant")
        absent.setType(torch._C.OptionalType.ofTensor())
        inputs = (query, key, value, absent, absent, bias)
        node = graph.op("com.microsoft::MultiHeadAttention", *inputs, num_heads_i=heads, scale_f=scale)
        return node.setType(query.type())


def _split_heads(states: Tensor, heads: int) -> Tensor:
    size = int(states.shape[2]) // heads
    return states.reshape(states.shape[0], -1, heads, size).transpose(1, 2)


def _by_offset(scores: Tensor, length: Any) -> Tensor:
    """From [..., i, 2 * length] to [..., i, j], where column j of row i was at length - 1 - i + j."""
    rows, heads = scores.shape[0], int(scores.shape[1])
    shifted = scores.reshape(rows, heads, -1)[:, :, length - 1 : -1]
    return shifted.reshape(rows, heads, length, -1)[..., :length]


class _Lean(nn.Module):
    def __init__(self, model: Any, classifier: bool, max_tokens: int) -> None:
        super().__init__()
        self.model = model
        self.classifier = classifier
        config = model.config
        self.heads = config.num_attention_heads
        self.relative = config.model_type == "deberta-v2"
        # DeBERTa sums three scores, and scales for that.
        self.scale = (config.hidden_size // self.heads * (3 if self.relative else 1)) ** -0.5
        self.reach = max_tokens + 8
        if self.relative:
            span = config.position_buckets
            distances = torch.arange(-self.reach, self.reach + 1)
            buckets = make_log_bucket_position(
                distances, span, model.base_model.encoder.max_relative_positions
            )
            self.position_of_distance = nn.Buffer((buckets.long() + span).clamp(0, 2 * span - 1))

    def forward(self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor) -> Any:
        body = self.model.base_model
        if getattr(self.model.config, "type_vocab_size", 0) < 2:
            token_type_ids = torch.zeros_like(input_ids)
        states = body.embeddings(input_ids=input_ids, token_type_ids=token_type_ids)
        length = input_ids.shape[1]
        mask = ((1 - attention_mask.float()) * _MASKED)[:, None, None, :]
        if self.relative:
            positions = body.encoder.get_rel_embedding()
            offsets = torch.arange(2 * length, device=input_ids.device) - (length - 1)
            to_key, to_query = (self.position_of_distance[self.reach + sign * offsets] for sign in (-1, 1))
        else:
            bias = mask.expand(-1, -1, length, -1)
        attend: Any = _FusedAttention.apply if torch.onnx.is_in_onnx_export() else _attend
        means = []
        for layer in body.encoder.layer:
            attention = layer.attention.self
            names = ("query_proj", "key_proj", "value_proj") if self.relative else ("query", "key", "value")
            query, key, value = (getattr(attention, name)(states) for name in names)
            if self.relative:
                content_to_position = self._against(query, attention.key_proj(positions), to_key, length)
                position_to_content = self._against(key, attention.query_proj(positions), to_query, length)
                bias = content_to_position + position_to_content.transpose(2, 3) + mask
            mixed = attend(query, key, value, bias, self.heads, self.scale)
            if self.classifier and not pools_layers(self.model) and layer is body.encoder.layer[-1]:
                mixed, states = mixed[:, :1], states[:, :1]
            states = layer.attention.output(mixed, states)
            states = layer.output(layer.intermediate(states), states)
            if pools_layers(self.model):
                weights = attention_mask.float()[:, None, :]
                means.append((weights / weights.sum(2, keepdim=True)) @ states)
        if not self.classifier:
            return states
        if means:
            return self.model.classifier(torch.cat(means, 1).mean(1, keepdim=True)).flatten(1)
        pooler = getattr(self.model, "pooler", None) or getattr(body, "pooler", None)
        return self.model.classifier(pooler(states) if pooler else states)

    def _against(self, content: Tensor, positions: Tensor, wanted: Tensor, length: Any) -> Tensor:
        """Scores content against only the positions that this length can reach."""
        table = (positions * self.scale).reshape(int(positions.shape[0]), self.heads, -1).transpose(0, 1)
        return _by_offset(_split_heads(content, self.heads) @ table[:, wanted].transpose(1, 2), length)
