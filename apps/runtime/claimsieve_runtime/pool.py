"""Spreads one job's batches over several processes, for when one interpreter cannot feed the models."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from claimsieve import calls
from claimsieve.errors import FailedPreconditionError, UnavailableError
from claimsieve_runtime import private, wiring
from claimsieve_runtime.bank_files import BankFile
from claimsieve_runtime.children import Child

# A process's sockets close a moment before it can be seen to have ended.
_EXIT_SECONDS = 0.5


class _Pool:
    def __init__(self, gateways: Sequence[calls.GatewayService], children: Sequence[Child]) -> None:
        self._gateways = gateways
        self._children = children
        self._batches = [0] * len(gateways)

    async def batch_classify(self, request: calls.BatchClassifyRequest) -> calls.BatchClassifyResponse:
        idlest = self._batches.index(min(self._batches))
        self._batches[idlest] += 1
        try:
            return await self._gateways[idlest].batch_classify(request)
        except UnavailableError:
            # A job waits for a service that is unavailable, but nothing would restart a worker.
            await asyncio.sleep(_EXIT_SECONDS)
            if any(child.ended for child in self._children):
                raise FailedPreconditionError("a worker has ended, perhaps for lack of memory") from None
            raise
        finally:
            self._batches[idlest] -= 1


@asynccontextmanager
async def open_pool(
    count: int, device: str | None, bank: BankFile | None, model: str
) -> AsyncIterator[calls.BatchService]:
    settings = private.worker_settings(device)
    async with AsyncExitStack() as stack:
        stance = await stack.enter_async_context(
            private.shared_stance(settings, partial(_stance, device, model))
        )
        start = partial(_gateway, device, bank, model, stance.address if stance else "")
        workers = await stack.enter_async_context(
            private.in_children(calls.GatewayService, start, count, max(settings.threads // count, 1))
        )
        gateways = [await private.connect(stack, worker.address, calls.GatewayService) for worker in workers]
        yield _Pool(gateways, [*workers, *filter(None, [stance])])


async def _stance(device: str | None, model: str, _: AsyncExitStack) -> calls.StanceService:
    return await wiring.start_stance(device, model)


async def _gateway(
    device: str | None, bank: BankFile | None, model: str, stance_address: str, stack: AsyncExitStack
) -> calls.GatewayService:
    stance = await private.connect(stack, stance_address, calls.StanceService) if stance_address else True
    return (await wiring.local_services(device, bank, model, stance=stance)).gateway
