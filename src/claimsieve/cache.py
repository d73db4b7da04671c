"""Remembers the answers to texts that come again, as reposts do."""

import hashlib
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

Question = TypeVar("Question")
Answer = TypeVar("Answer")


class AnswerCache(Generic[Answer]):
    """Holds the `size` answers last used. It keeps digests of the questions, never their text."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._answers: OrderedDict[bytes, Answer] = OrderedDict()

    async def answer(
        self,
        questions: Sequence[Question],
        scope: object,
        compute: Callable[[Sequence[Question]], Awaitable[Sequence[Answer]]],
    ) -> Sequence[Answer]:
        """`scope` is all else that the answers depend on. It and the questions are told apart by repr."""
        if not self._size:
            return await compute(questions)
        salt = _digest(scope, b"")
        keys = [_digest(question, salt) for question in questions]
        found = {key: self._answers[key] for key in keys if key in self._answers}
        missing = {key: question for key, question in zip(keys, questions, strict=True) if key not in found}
        if missing:
            found.update(zip(missing, await compute(list(missing.values())), strict=True))
        for key, answer in found.items():
            self._answers[key] = answer
            self._answers.move_to_end(key)
        while len(self._answers) > self._size:
            self._answers.popitem(last=False)
        return [found[key] for key in keys]


def _digest(value: object, salt: bytes) -> bytes:
    return hashlib.blake2b(repr(value).encode(), digest_size=16, salt=salt).digest()
