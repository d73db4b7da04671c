"""Reports how current a retriever's banks are."""

from collections.abc import Callable, Iterator, Sequence

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from claimsieve_retriever.catalog import OpenBank

_GAUGES: dict[tuple[str, str], Callable[[OpenBank], float]] = {
    ("revision", "The revision that answers calls."): lambda bank: bank.index.revision,
    ("active_entries", "Entries that decide verdicts."): lambda bank: len(bank.index.active.rows_of),
    ("stale_seconds", "Time since it was last known to be current."): lambda bank: bank.stale_seconds,
}


class BankCollector(Collector):
    def __init__(self, banks: Callable[[], Sequence[OpenBank]]) -> None:
        self._banks = banks

    def collect(self) -> Iterator[GaugeMetricFamily]:
        banks = self._banks()
        for (name, meaning), read in _GAUGES.items():
            gauge = GaugeMetricFamily(f"claimsieve_bank_{name}", meaning, labels=["bank"])
            for bank in banks:
                gauge.add_metric([bank.name], read(bank))
            yield gauge
