"""Says in words what could make a report's figures mislead."""

from collections.abc import Iterator, Sequence

from claimsieve.types import BankVersion
from claimsieve_lab.load.plan import Plan
from claimsieve_lab.load.posts import Posts
from claimsieve_lab.load.report import StepReport
from claimsieve_lab.load.search import settled


def caveats(plan: Plan, bank: BankVersion, posts: Posts, steps: Sequence[StepReport]) -> Iterator[str]:
    if not bank.size:
        yield f"Bank {bank.name!r} has no active entry, so no post could match."
    if posts.bad_rows:
        yield f"Rows that could not be used: {posts.bad_rows:,}."
    if repeats := sum(step.repeat_share * step.sent for step in steps):
        share = repeats / sum(step.sent for step in steps)
        yield f"{share:.1%} of the posts were repeats, which a server may answer from a cache."
    if behind := ", ".join(step.label for step in steps if step.generator.fell_behind):
        yield (
            f"The generator fell behind ({behind}), so the server may be faster than it looks. "
            "Give the generator more --processes, or cores of its own."
        )
    if dropping := ", ".join(step.label for step in steps if step.dropped):
        yield f"Posts were dropped ({dropping}), because {plan.max_in_flight:,} calls were in flight."
    if steps and steps[-1].ran_out:
        yield f"The posts ran out after {steps[-1].seconds:.1f} s of step {len(steps)}, which ended the run."
    tried = rates_tried(steps)
    if plan.find_rate and any(tried.values()) and not settled(tried):
        yield "The search ended before it had settled, so a higher rate may meet the goal too."
    for step in steps:
        if step.edits and step.edits.left_behind:
            yield f"Entry {step.edits.left_behind} could not be removed from bank {bank.name!r}."


def rates_tried(steps: Sequence[StepReport]) -> dict[float, bool]:
    """Whether each open-loop rate met the goal, leaving out one that was only cut short."""
    return {
        step.offered_rate: step.goal.met
        for step in steps
        if step.goal and step.concurrency is None and step.goal.reason != "ran_out"
    }
