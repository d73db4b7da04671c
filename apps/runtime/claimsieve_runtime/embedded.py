"""The services inside somebody else's program, for `claimsieve.open`."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import cache, partial
from pathlib import Path

from claimsieve import calls
from claimsieve.arguments import as_choice
from claimsieve.errors import InvalidArgumentError
from claimsieve.settings import Device
from claimsieve.types import Entry
from claimsieve_runtime import tuning
from claimsieve_runtime.bank_files import BankFile, listed_bank, read_bank_file
from claimsieve_runtime.notices import bank_notices
from claimsieve_runtime.wiring import open_for_batches

log = logging.getLogger(__name__)


def embedded(
    bank: str | os.PathLike[str] | Iterable[str | Entry] | None, device: str | None, workers: int
) -> Callable[[], AbstractAsyncContextManager[calls.BatchService]]:
    """Checks the arguments and reads the bank at once. What it returns needs an event loop to itself."""
    if device is not None:
        as_choice(Device, device, "device")
    if workers < 1:
        raise InvalidArgumentError(f"is {workers}; it must be at least 1", "workers")
    if isinstance(bank, str | os.PathLike):
        return partial(_open, read_bank_file(Path(bank).expanduser(), log.warning), device, workers)
    return partial(_open, None if bank is None else listed_bank(bank), device, workers)


@asynccontextmanager
async def _open(bank: BankFile | None, device: str | None, workers: int) -> AsyncIterator[calls.BatchService]:
    pools, warn_once = tuning.NumericPools(), cache(log.warning)
    pools.limit_this_thread()
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(initializer=pools.limit_this_thread))
    async with open_for_batches(None, device, bank, workers=workers) as gateway:

        async def batch_classify(request: calls.BatchClassifyRequest) -> calls.BatchClassifyResponse:
            with pools.while_working():
                answer = await gateway.batch_classify(request)
            if response := answer.results[0].response:
                for notice in bank_notices(response.bank):
                    warn_once(notice)
            return answer

        yield calls.BatchFunction(batch_classify)
