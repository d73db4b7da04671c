"""Reads posts, pairs and banks from the files that people have, and writes banks and tables.

Readers stream. A bad row is yielded with its error and the rest go on; a problem with the file as a
whole raises InvalidArgumentError while iterating. docs/files.md describes the formats.
"""

from claimsieve.files.cells import cell_choice, cell_list, cell_share, cell_text
from claimsieve.files.columns import Column
from claimsieve.files.dates import DateOrder, cell_date, cell_time
from claimsieve.files.entries import entry_columns, read_entries
from claimsieve.files.export import WRITE_FORMATS, exported_etag, replacing, write_entries
from claimsieve.files.formats import FORMATS
from claimsieve.files.post_times import PostTimes
from claimsieve.files.posts import pair_columns, post_columns, read_pairs, read_posts, to_pair, to_post
from claimsieve.files.reader import read_rows, read_whole, refuse_bad_rows
from claimsieve.files.rows import Record, Row
from claimsieve.files.writers import CsvWriter, to_plain

__all__ = [
    "FORMATS",
    "WRITE_FORMATS",
    "Column",
    "CsvWriter",
    "DateOrder",
    "PostTimes",
    "Record",
    "Row",
    "cell_choice",
    "cell_date",
    "cell_list",
    "cell_share",
    "cell_text",
    "cell_time",
    "entry_columns",
    "exported_etag",
    "pair_columns",
    "post_columns",
    "read_entries",
    "read_pairs",
    "read_posts",
    "read_rows",
    "read_whole",
    "refuse_bad_rows",
    "replacing",
    "to_pair",
    "to_plain",
    "to_post",
    "write_entries",
]
