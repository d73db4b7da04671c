"""What a model reads. Serving and training both get their tokens from here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from claimsieve.models.recipe import Manifest
from claimsieve.text import focus
from claimsieve.types import Pair

Input = str | tuple[str, str]

_CONTEXT_CHARS = 400
_SHARED_CHARS = 1_300
_LINK_CHARS = 720
_PLAIN_FORMS = str.maketrans(dict.fromkeys("“”„«»「」", '"') | dict.fromkeys("‘’", "'") | {"İ": "i"})


@dataclass(frozen=True, slots=True)
class Tokens:
    ids: list[int]
    type_ids: list[int]
    cut: bool


class Encoder:
    """Configured once, because a tokenizer cannot be changed while other threads use it."""

    def __init__(self, tokenizer: Tokenizer, max_tokens: int) -> None:
        # A tokenizer.json may carry its own padding and a lower limit.
        tokenizer.no_padding()
        tokenizer.enable_truncation(max_tokens)
        # "[SEP]" in a post is text. It is broken up, since DeBERTa also has it as an ordinary piece.
        special = [token.content for token in tokenizer.get_added_tokens_decoder().values() if token.special]
        self._special = re.compile("|".join(map(re.escape, special)) or "(?!)")
        tokenizer.encode_special_tokens = True
        self._tokenizer = tokenizer

    @property
    def vocabulary_size(self) -> int:
        return int(self._tokenizer.get_vocab_size())

    def __call__(self, inputs: list[Input]) -> list[Tokens]:
        plain = self._plain
        return self._encode(
            [plain(item) if isinstance(item, str) else (plain(item[0]), plain(item[1])) for item in inputs]
        )

    def _encode(self, inputs: Sequence[Input]) -> list[Tokens]:
        encodings: list[Encoding] = self._tokenizer.encode_batch_fast(inputs)
        return [Tokens(item.ids, item.type_ids, bool(item.overflowing)) for item in encodings]

    def _plain(self, text: str) -> str:
        return self._special.sub(lambda token: f"{token[0][0]} {token[0][1:]}", text)


def padded(batch: Sequence[Tokens], width: int, pad_id: int) -> dict[str, NDArray[np.int64]]:
    mask = np.arange(width) < np.array([[len(tokens.ids)] for tokens in batch])
    ids, types = np.full(mask.shape, pad_id, np.int64), np.zeros(mask.shape, np.int64)
    ids[mask] = [value for tokens in batch for value in tokens.ids]
    types[mask] = [value for tokens in batch for value in tokens.type_ids]
    return {"input_ids": ids, "attention_mask": mask.astype(np.int64), "token_type_ids": types}


def _normalised(text: str) -> str:
    # Python lowers the Turkish dotted capital I to two characters.
    text = text.translate(_PLAIN_FORMS).lower()
    return text.strip('" ') if text.startswith('"') and text.endswith('"') else text


def classifier_input(pair: Pair, manifest: Manifest) -> Input:
    if manifest.normalises:
        pair = Pair(*map(_normalised, (pair.post, pair.claim, pair.context, pair.shared, pair.link_text)))
    # A model that never learnt to read shared material gets it as more of the post, and gets no links.
    post = pair.post if manifest.reads_shared else "\n".join(filter(None, (pair.post, pair.shared)))
    text = focus(post, pair.claim, manifest.max_chars)
    if pair.shared and manifest.reads_shared:
        text += f' Shared: "{focus(pair.shared, pair.claim, _SHARED_CHARS)}"'
    if pair.link_text and manifest.reads_shared:
        text += f' Link: "{focus(pair.link_text, pair.claim, _LINK_CHARS)}"'
    # A model that never learnt to read context would take the quoted post's stance for the author's.
    if pair.context and manifest.reads_context:
        text = f'In reply to: "{focus(pair.context, pair.claim, _CONTEXT_CHARS)}" Reply: {text}'
    return (text.lstrip(), pair.claim) if manifest.input == "pair" else text
