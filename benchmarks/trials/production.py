"""The manifests' own containers on loopback, two of each service over PostgreSQL, with TLS and tokens.

Usage: make trial NAME="production PUBLIC_DATA_FOLDER [rolling kills outage waves backfill access soak]"

With no names it runs all but the 20-minute soak. Posts are real COVID-19 tweets, and the bank is 370
circulating claims. The answer caches are off, except in the soak.
"""

import asyncio
import itertools
import sys
import tempfile
import time
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

import harness
from claimsieve import AsyncClient, calls
from claimsieve.bulk import patiently
from claimsieve.types import Entry
from harness import all_active
from support.access import FILE, attempts
from support.banks import import_all
from support.manifests import SERVICES, Fleet, Pod, running_fleet
from support.postgres import running_postgres
from trials.outcome import expect, finish
from trials.traffic import Call, traffic

STEADY = 10
LIGHT = 2
WAVE_SECONDS = 10
SOAK_MINUTES = 20


@dataclass(frozen=True)
class Rig:
    fleet: Fleet
    client: AsyncClient
    bare: AsyncClient
    """Makes no retries."""
    posts: Sequence[str]
    firehose: Sequence[str]

    def memory(self) -> list[float]:
        return [psutil.Process(pod.process.pid).memory_info().rss / 2**20 for pod in self.fleet.all]

    def cpu_seconds(self) -> np.ndarray:
        """This process's, then each service's."""
        services = ([psutil.Process(pod.process.pid) for pod in self.fleet.of(name)] for name in SERVICES)
        groups = ([psutil.Process()], *services)
        return np.array([sum(sum(process.cpu_times()[:2]) for process in group) for group in groups])

    @asynccontextmanager
    async def checked(self, name: str) -> AsyncIterator[None]:
        """Steady traffic, whose every answer must be the one that the undisturbed system gives."""
        posts = self.posts[:150]
        right = dict(
            zip(
                posts,
                (str(item.response.verdict) for item in await self.client.classify_batch(posts)),
                strict=True,
            )
        )
        async with traffic(self.client.classify, posts, STEADY) as made:
            yield
        failed = Counter(call.outcome for call in made if call.failed)
        wrong = sum(not call.failed and call.outcome != right[call.post] for call in made)
        expect(f"{name}: failed calls", f"{failed.total()} of {len(made):,} {dict(failed) or ''}", not failed)
        expect(f"{name}: wrong answers", wrong, not wrong)


def percentile_ms(made: Sequence[Call], share: float) -> float:
    return 1000 * float(np.percentile([call.seconds for call in made], share))


async def restart_each(pods: Sequence[Pod], end: str) -> None:
    for pod in pods:
        await asyncio.sleep(2)
        for step in (getattr(pod, end), pod.start, pod.await_probe):
            await asyncio.to_thread(step)
    await asyncio.sleep(2)


async def rolling(rig: Rig) -> None:
    async with rig.checked("rolling restart"):
        await restart_each(rig.fleet.all, "stop")


async def kills(rig: Rig) -> None:
    async with rig.checked("kill -9"):
        await restart_each([rig.fleet.of(service)[0] for service in SERVICES], "kill")


async def outage(rig: Rig) -> None:
    for pod in rig.fleet.of("stance"):
        pod.kill()
    # For a second, a post that is near no entry is still answered, rightly, without the stance service.
    await asyncio.sleep(1)
    outcomes = Counter(call.outcome for call in await offer(rig, rig.firehose, STEADY, 5))
    expect("stance service down", dict(outcomes), outcomes.keys() == {"UNAVAILABLE"})
    await restart_each(rig.fleet.of("stance"), "kill")


async def peak_rate(rig: Rig) -> float:
    posts, done, end = itertools.cycle(rig.posts), 0, time.perf_counter() + 20

    async def keep_calling() -> None:
        nonlocal done
        while time.perf_counter() < end:
            await rig.bare.classify(next(posts))
            done += time.perf_counter() < end

    await asyncio.gather(*(keep_calling() for _ in range(32)))
    return done / 20


async def offer(rig: Rig, posts: Sequence[str], rate: float, seconds: float) -> list[Call]:
    async with traffic(rig.bare.classify, posts, rate) as made:
        await asyncio.sleep(seconds)
    return made


async def waves(rig: Rig) -> None:
    """It has recovered once light traffic is no longer refused, or twice as slow as it was before."""
    peak, probes = await peak_rate(rig), rig.posts[:20]
    usual = max(call.seconds for call in await offer(rig, probes, 5, 4))
    expect("peak throughput, 32 calls at once", f"{peak:.1f} posts/s", True)
    memory, rates, recoveries, made, cores = [], [], [], [], []
    for _ in range(5):
        wave = asyncio.create_task(offer(rig, rig.posts, 10 * peak, WAVE_SECONDS))
        before = rig.cpu_seconds()
        await asyncio.sleep(WAVE_SECONDS)
        cores.append((rig.cpu_seconds() - before) / WAVE_SECONDS)
        end = time.perf_counter()
        harmed = [call for call in await offer(rig, probes, 5, 6) if call.failed or call.seconds > 2 * usual]
        recoveries.append(max((call.began + call.seconds - end for call in harmed), default=0))
        rates.append(
            sum(not call.failed and call.began + call.seconds < end for call in await wave) / WAVE_SECONDS
        )
        made += await wave
        memory.append(sum(rig.memory()))
    refused = [call for call in made if call.outcome == "RESOURCE_EXHAUSTED"]
    others = Counter(call.outcome for call in made if call.failed and call.outcome != "RESOURCE_EXHAUSTED")
    for name, some in (("refusals", refused), ("answers", [call for call in made if not call.failed])):
        median, p90, p99 = (percentile_ms(some, share) for share in (50, 90, 99))
        times = f"{median:.0f}, {p90:.0f}, {p99:.0f} ms of {len(some):,}"
        expect(f"{name}: p50, p90, p99", times, some is not refused or median < 100)
    expect("other failures", dict(others), not others)
    expect("share of peak in each wave", [f"{rate / peak:.0%}" for rate in rates], min(rates) >= 0.8 * peak)
    used = zip(("sender", *SERVICES), np.mean(cores, axis=0), strict=True)
    expect("cores in use during a wave", ", ".join(f"{name} {share:.2f}" for name, share in used), True)
    expect("recovery after each", [f"{seconds:.1f} s" for seconds in recoveries], max(recoveries) <= 2)
    expect("memory after each, MB", [round(size) for size in memory], max(memory) <= 1.05 * memory[0])


async def backfill(rig: Rig) -> None:
    async def live() -> list[Call]:
        return await offer(rig, rig.posts[-120:], LIGHT, 120 / LIGHT)

    async def fill() -> None:
        nonlocal done
        while batch := list(itertools.islice(old, 32)):
            await patiently(lambda: rig.client.classify_batch(batch, backfill=True))
            done += len(batch)

    old, done = itertools.cycle(rig.posts), 0
    idle = await live()
    fillers = [asyncio.create_task(fill()) for _ in range(8)]
    busy = await live()
    for filler in fillers:
        filler.cancel()
    expect("backfill's rate", f"{done * LIGHT / 120:.1f} posts/s", done > 0)
    before, during = percentile_ms(idle, 95), percentile_ms(busy, 95)
    sound = not any(call.failed for call in busy)
    expect(
        "live p95: idle, beside backfill", f"{before:.0f}, {during:.0f} ms", sound and during <= 2 * before
    )


async def access(rig: Rig) -> None:
    files = [pod.folder / "tokens/tokens.toml" for pod in rig.fleet.of("gateway")]
    earlier = files[0].read_text()
    for file in files:
        file.write_text(FILE)
    await asyncio.sleep(0.5)
    tried = [
        (await item.status(rig.fleet.address, rig.fleet.credentials(item.token)), item) for item in attempts()
    ]
    passed = [(item.method, status) for status, item in tried if status != item.refusal]
    expect(
        "calls refused as they should be",
        f"{len(tried) - len(passed)} of {len(tried)} {passed or ''}",
        not passed,
    )
    for file in files:
        file.write_text(earlier)
    await asyncio.sleep(0.5)


async def soak(rig: Rig) -> None:
    """No post comes twice, and the bank is edited every five seconds. The first minute is not counted."""
    sizes = []
    async with traffic(rig.client.classify, rig.firehose, 2 * STEADY) as made:
        for number in range((SOAK_MINUTES + 1) * 12):
            entry = Entry("soak", f"Lighthouse {number} was sold to a cheese maker.")
            await asyncio.gather(
                asyncio.sleep(5), rig.client.bank.import_entries(calls.ImportEntriesRequest((entry,)))
            )
            sizes.append(rig.memory())
    first, last = np.array(sizes[11]), np.array(sizes[11:]).max(axis=0)
    expect(
        "soak: failed calls",
        f"{sum(call.failed for call in made)} of {len(made):,}",
        not any(call.failed for call in made),
    )
    expect("soak: memory, MB", f"{first.sum():,.0f} to {last.sum():,.0f}", last.sum() <= 1.05 * first.sum())
    expect(
        "soak: growth of each process",
        [f"{share:.1%}" for share in last / first - 1],
        max(last / first) <= 1.05,
    )


async def run(fleet: Fleet, data: Path, names: Sequence[str]) -> None:
    async with (
        AsyncClient(fleet.address, credentials=fleet.credentials()) as client,
        AsyncClient(fleet.address, credentials=fleet.credentials(), retries=0) as bare,
    ):
        await import_all(client.bank, *all_active(harness.circulating_claims(data)))
        rig = Rig(fleet, client, bare, harness.on_topic(data), harness.firehose(data, 30_000))
        await asyncio.gather(*(client.classify(post, min_revision=1) for post in rig.posts[:32]))
        for name in names:
            await globals()[name](rig)


def main(data: Path, names: Sequence[str]) -> None:
    variables = {} if "soak" in names else {"CLAIMSIEVE_CACHE_SIZE": "0"}
    with (
        tempfile.TemporaryDirectory() as folder,
        running_postgres() as database,
        running_fleet(Path(folder), database.new_database(), **variables) as fleet,
    ):
        asyncio.run(run(fleet, data, names))
    finish()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ("rolling", "kills", "outage", "waves", "backfill", "access"))
