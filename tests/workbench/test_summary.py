from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from claimsieve import Post, Verdict, calls
from claimsieve.types import BankVersion, Timings
from claimsieve_workbench.summary import Summary

RESPONSE = calls.ClassifyResponse(
    "", Verdict.SPREADS, 1, (), None, BankVersion("b", 1, 1), {}, 0.5, Timings(0, 0, 0, 0)
)


@given(
    st.lists(
        st.none() | st.datetimes(datetime(2, 1, 1), datetime(9998, 1, 1), timezones=st.just(UTC)), max_size=9
    )
)
def test_a_timeline_holds_every_dated_post_in_few_bars(times: list[datetime | None]) -> None:
    summary = Summary()
    for time in times:
        summary.add(Post("x", time=time), RESPONSE)
    bars = summary.timeline.bars if summary.timeline else []
    assert len(bars) <= 60
    assert (sum(counts.total() for _, counts in bars), summary.undated) == (
        len(times) - times.count(None),
        times.count(None),
    )
