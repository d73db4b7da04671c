"""Whether the spreaders that were caught are still caught in disguise."""

from collections.abc import Sequence
from dataclasses import replace

from claimsieve.types import ClassifyOptions
from claimsieve_lab.evaluation.asking import Asker
from claimsieve_lab.evaluation.bootstrap import Bootstrap
from claimsieve_lab.evaluation.cases import Case
from claimsieve_lab.evaluation.disguises import KINDS, disguise
from claimsieve_lab.evaluation.outcomes import Outcome
from claimsieve_lab.evaluation.result import Evaluation


async def add_evasion(
    found: Evaluation, asker: Asker, caught: Sequence[Case], options: ClassifyOptions, seed: int
) -> None:
    # A post that a kind leaves as it was would be caught again, and flatter that kind.
    trials = [
        (kind, replace(case, post=replace(case.post, text=text)))
        for case in caught
        for kind in KINDS
        if (text := disguise(case.post.text, case.main_label.claim, kind, seed)) != case.post.text
    ]
    if not trials:
        found.notes.append("No spreader that could be disguised was caught plain, so no disguise was tried.")
        return
    responses = await asker.classify("disguised posts", [case.post for _, case in trials], options)
    outcomes = [Outcome(case, response) for (_, case), response in zip(trials, responses, strict=True)]
    still = [outcome.caught for outcome in outcomes]
    bootstrap = Bootstrap(
        [case.main_label.key for _, case in trials], "post", seed, items=[case.post.id for _, case in trials]
    )
    found.counts["disguised_posts"] = len(trials)
    found.metrics["still_caught_disguised"] = bootstrap.share(still)
    found.breakdowns["disguises"] = {
        kind: {"still_caught": bootstrap.share(still, [tried == kind for tried, _ in trials])}
        for kind in KINDS
    }
    lost = (("lost_to_disguise", outcome.as_mistake()) for outcome in outcomes if not outcome.caught)
    found.add_mistakes(["lost_to_disguise"], lost)
