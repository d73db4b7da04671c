"""Turns a step's counts into its report, and judges it against the latency goal."""

from claimsieve.types import Timings
from claimsieve.v1 import gateway_pb2
from claimsieve_lab.load.edits import EditTally
from claimsieve_lab.load.latencies import Histogram
from claimsieve_lab.load.plan import Plan, Step
from claimsieve_lab.load.report import EditReport, GeneratorReport, GoalReport, Percentiles, StepReport
from claimsieve_lab.load.tally import Tally

# Timers fire a millisecond or two late anyway. Beyond that, lag matters once it is a fair part of latency.
_HARMLESS_LAG = 0.005
_HARMLESS_LAG_SHARE = 0.1
# Python runs on one core, so near this a process is setting the pace itself.
_BUSY_CPU_SHARE = 0.9
# Latency climbs at this slope when 5% more is offered than the server can do. A short step under a loose
# goal would pass with such a queue building.
_QUEUE_SLOPE = 0.05

_VERDICTS: dict[int, str] = {
    number: name.removeprefix("VERDICT_").lower() for name, number in gateway_pb2.Verdict.items()
}


def summarise(plan: Plan, step: Step, tally: Tally, edits: EditTally | None) -> StepReport:
    answered = tally.verdicts.total()
    planned = tally.sent + tally.dropped + tally.missed
    # From the posts and not the duration, which is too long if they ran out.
    sending = planned / step.rate if step.rate else tally.sending_ended
    # Late answers count, and so does the wait for them. The wait for a time-out does not.
    seconds = max(sending, tally.last_answer, 1e-9)
    stages = (tally.prepare_ms, tally.retrieve_ms, tally.stance_ms, tally.total_ms)
    return StepReport(
        concurrency=None if step.rate else plan.closed_loop_calls,
        offered_rate=step.rate or round(tally.sent / seconds, 3),
        achieved_rate=round(answered / seconds, 3),
        seconds=round(seconds, 6),
        sent=tally.sent,
        answered=answered,
        errors=dict(tally.errors.most_common()),
        dropped=tally.dropped,
        missed=tally.missed,
        repeat_share=round(tally.repeats / max(tally.sent, 1), 6),
        ran_out=tally.ran_out,
        latency_ms=_percentiles(tally.latencies),
        latency_growth_ms_per_s=_ms(tally.trend.slope) if step.rate else None,
        verdicts={_VERDICTS.get(number, str(number)): n for number, n in sorted(tally.verdicts.items())},
        server_ms=Timings(*(round(total / answered, 3) for total in stages)) if answered else None,
        generator=GeneratorReport(_percentiles(tally.lags), round(tally.cpu_share, 3), _behind(step, tally)),
        edits=_edit_report(edits) if edits else None,
        goal=_judge(plan, step, tally),
    )


def _behind(step: Step, tally: Tally) -> bool:
    if step.rate is None:
        return tally.cpu_share > _BUSY_CPU_SHARE
    harmless = max(_HARMLESS_LAG, _HARMLESS_LAG_SHARE * tally.latencies.percentile(99))
    return bool(tally.missed) or tally.lags.percentile(99) > harmless


def _judge(plan: Plan, step: Step, tally: Tally) -> GoalReport | None:
    if plan.latency_goal_ms is None:
        return None
    latency = _ms(tally.latencies.percentile(plan.percentile)) if tally.verdicts else None
    reason = None
    if tally.errors:
        reason = "errors"
    elif tally.dropped or tally.missed:
        reason = "unsent"
    elif latency is None:
        reason = "ran_out"
    elif latency > plan.latency_goal_ms:
        reason = "latency"
    elif step.rate and tally.trend.slope > _QUEUE_SLOPE:
        reason = "queueing"
    elif step.rate and tally.ran_out:
        reason = "ran_out"
    return GoalReport(latency, reason is None, reason)


def _edit_report(edits: EditTally) -> EditReport:
    made = edits.latencies.buckets.total()
    return EditReport(made, _percentiles(edits.latencies), dict(edits.errors), edits.left_behind)


def _percentiles(times: Histogram) -> Percentiles | None:
    if not times.buckets:
        return None
    return Percentiles(*(_ms(times.percentile(percent)) for percent in (50, 95, 99, 100)))


def _ms(seconds: float) -> float:
    return round(seconds * 1000, 3)
