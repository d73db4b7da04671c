"""Reads Parquet a batch of rows at a time."""

from collections.abc import Iterator, Sequence

from claimsieve.errors import InvalidArgumentError
from claimsieve.files.columns import Column
from claimsieve.files.objects import item_rows
from claimsieve.files.rows import Row
from claimsieve.files.source import Source

_BATCH_ROWS = 1_024
# Without a buffer, pyarrow reads a whole column of a row group at once.
_BUFFER_BYTES = 2**20


def read_parquet(source: Source, columns: Sequence[Column]) -> Iterator[Row]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    with source.seekable() as file:
        try:
            table = ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False)
            batches = table.iter_batches(_BATCH_ROWS, use_threads=False)
            for number, item in enumerate((item for batch in batches for item in batch.to_pylist()), 1):
                yield from item_rows(number, item, columns)
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            raise InvalidArgumentError(f"is not a readable Parquet file ({error}); copy it again") from None
