"""A post's labels beside the verdict on it."""

from dataclasses import dataclass

from claimsieve.calls import ClassifyResponse
from claimsieve.types import Post, Stance, Verdict
from claimsieve_lab.evaluation.cases import Case
from claimsieve_lab.evaluation.result import Mistake

_ROLES = {Stance.AGREE: "spreader", Stance.DISAGREE: "debunker"}


@dataclass(frozen=True, slots=True)
class Outcome:
    case: Case
    response: ClassifyResponse

    @property
    def role(self) -> str:
        return _ROLES.get(self.case.main_label.stance, "bystander")

    @property
    def flagged(self) -> bool:
        return self.response.verdict is Verdict.SPREADS

    @property
    def caught(self) -> bool:
        """Flagged for a claim that it does spread."""
        agreed = [match for match in self.response.matches if match.stance is Stance.AGREE]
        labels = self.case.labelled([Stance.AGREE])
        return self.flagged and any(label.names(match) for label in labels for match in agreed)

    def as_mistake(self) -> Mistake:
        label = self.case.main_label
        return mistake(self.case.post, label.claim, label.stance, self.response)


def mistake(post: Post, claim: str, expected: str, response: ClassifyResponse) -> Mistake:
    score = response.score or 0.0
    detail = response.matches[0].claim if response.matches else response.reason
    answer = f"{response.verdict}: {detail}" if detail else response.verdict
    confidence = score if response.verdict is Verdict.SPREADS else 1 - score
    return Mistake(post.id, post.text, claim, expected, answer, confidence, post.context)
