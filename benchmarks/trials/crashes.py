"""kill -9 during writes and imports on both databases, and a disk that fills up.

Usage: make trial NAME="crashes [KILLS [SMALL_DISK]]"

SMALL_DISK is a folder on a file system of its own, of 100 MB to 1 GB, which the trial fills: for instance
`mount -t tmpfs -o size=160m,mode=1777 tmpfs FOLDER`. The server is the bank service without the embedder,
which starts sooner. On PostgreSQL, every fifth kill takes all the database's processes as well.
"""

import asyncio
import itertools
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import aclosing, suppress
from pathlib import Path

from claimsieve import ClaimsieveError, calls
from claimsieve.rpc.remote import Connection
from claimsieve.rpc.server import Server
from claimsieve.types import Entry
from claimsieve_retriever.bank.editor import BankEditor
from claimsieve_retriever.bank.store import BankStore
from support.postgres import Postgres, running_postgres
from trials.outcome import expect, finish

IMPORT_SIZE = 400


class Writer:
    """An entry's id names its write and that write's size, so that a partial one shows."""

    def __init__(self) -> None:
        self.acknowledged: set[str] = set()
        self._numbers = itertools.count()

    async def until_failure(self, banks: calls.BankService, size: int) -> ClaimsieveError:
        while True:
            write = f"{size}-{next(self._numbers)}"
            entries = tuple(
                Entry(f"{write}/{row}", f"Town {write} has sunk by {row} metres.") for row in range(size)
            )
            try:
                if size == 1:
                    await banks.create_entry(calls.CreateEntryRequest(entries[0]))
                else:
                    await banks.import_entries(calls.ImportEntriesRequest(entries))
            except ClaimsieveError as error:
                return error
            self.acknowledged.add(write)

    def check(self, name: str, store: BankStore) -> None:
        with store.view("default") as view:
            stored = view.everything()
            logged = view.as_of(view.latest, view.changed_ids(0, view.latest))
            revisions = view.latest
        sizes = Counter(entry_id.partition("/")[0] for entry_id in stored)
        lost = self.acknowledged - sizes.keys()
        partial = [write for write, size in sizes.items() if size != int(write.partition("-")[0])]
        imports = sum(not write.startswith("1-") for write in self.acknowledged)
        expect(f"{name}: acknowledged writes lost", f"{len(lost)} of {len(self.acknowledged):,}", not lost)
        expect(f"{name}: half imports", f"{len(partial)}, beside {imports:,} whole ones", not partial)
        agrees = logged == stored and revisions == len(sizes)
        expect(f"{name}: the log gives the bank", agrees, agrees)


async def serve(home: Path, url: str) -> None:
    server = Server("127.0.0.1", 0)
    async with server.serving({calls.BankService: BankEditor(BankStore(home, url))}):
        print(server.address, flush=True)
        await asyncio.Future()


async def kills(name: str, count: int, home: Path, database: Postgres | None) -> None:
    url, writer, chance = database.new_database() if database else "", Writer(), random.Random(0)
    for number in range(count):
        command = [sys.executable, "-m", "trials.crashes", "serve", home, url]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            async with aclosing(Connection(server.stdout.readline().strip())) as connection:
                banks = connection.service(calls.BankService)
                writing = asyncio.gather(*(writer.until_failure(banks, size) for size in (1, 1, IMPORT_SIZE)))
                await asyncio.sleep(chance.uniform(0.05, 0.4))
                if whole := database and number % 5 == 4:
                    database.kill()
                server.kill()
                await writing
        if whole:
            database.start()
    writer.check(f"{name}, {count} kills", BankStore(home, url))


async def full_disk(name: str, disk: Path, database: Postgres | None) -> None:
    with tempfile.TemporaryDirectory(dir=disk) as folder:
        url, writer, ballast = database.new_database() if database else "", Writer(), Path(folder) / "ballast"
        store = BankStore(Path(folder), url)
        editor = BankEditor(store)
        ballast.write_bytes(bytes(shutil.disk_usage(disk).free - 3 * 2**20))
        errors = [await writer.until_failure(editor, size) for size in (IMPORT_SIZE, 1)]
        expect(
            f"{name}, full disk: the error", errors[0], {error.code for error in errors} == {"UNAVAILABLE"}
        )
        ballast.unlink()
        # It crashes when its log cannot grow, and may or may not come back by itself.
        if database:
            database.stop()
            database.start()
        await editor.create_entry(calls.CreateEntryRequest(Entry("1-last/0", "Writes work again.")))
        writer.acknowledged.add("1-last")
        writer.check(f"{name}, full disk", store)
        store.database.engine.dispose()


def main(count: int, disk: Path | None) -> None:
    if disk and shutil.disk_usage(disk).total > 2**30:
        raise SystemExit(f"{disk} is on a file system of over 1 GB, which this trial will not fill")
    with tempfile.TemporaryDirectory() as home, running_postgres() as database:
        asyncio.run(kills("SQLite", count, Path(home), None))
        asyncio.run(kills("PostgreSQL", count, Path(home), database))
    if disk:
        asyncio.run(full_disk("SQLite", disk, None))
        with running_postgres(disk) as database:
            asyncio.run(full_disk("PostgreSQL", disk, database))
    finish()


if __name__ == "__main__":
    if sys.argv[1:2] == ["serve"]:
        with suppress(KeyboardInterrupt):
            asyncio.run(serve(Path(sys.argv[2]), sys.argv[3]))
    else:
        main(int(sys.argv[1]) if sys.argv[1:] else 100, Path(sys.argv[2]) if sys.argv[2:] else None)
