"""Reads and writes XLSX with openpyxl, and reads XLS and ODS with calamine.

Calamine reads XLSX too, but holds a sheet in memory with all its empty cells, and loses formulas and zeros.
"""

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import cache
from typing import IO, Any
from xml.etree.ElementTree import iterparse

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from claimsieve.errors import InvalidArgumentError
from claimsieve.files.cells import cell_text
from claimsieve.files.columns import Column
from claimsieve.files.rows import Row
from claimsieve.files.source import Source
from claimsieve.files.tables import Cells, filled, find_header, table_rows

_Sheets = Iterator[tuple[str, Iterable[Sequence[object]]]]

# These bound the memory: an XLSX file's distinct strings are held in it, and an ODS sheet at 32 bytes a cell.
UNPACKED_BYTES = 2**29
SHEET_CELLS = 10_000_000
# openpyxl has no error of its own for a damaged file.
_DAMAGE = (CalamineError, zipfile.BadZipFile, LookupError, RuntimeError, SyntaxError, TypeError, ValueError)
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_CELL_CHARS = 32_767
# XLSX spells what XML cannot hold as _xHHHH_, and openpyxl leaves that to its callers.
_ESCAPED = re.compile("_x([0-9A-Fa-f]{4})_")
_TO_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def read_workbook(source: Source, columns: Sequence[Column]) -> Iterator[Row]:
    with source.seekable() as file:
        try:
            tables = []
            for title, sheet in _visible_sheets(file):
                rows = _filled_rows(sheet)
                header, found = find_header((list(map(cell_text, cells)) for _, cells, _ in rows), columns)
                tables.append((found, title, header, rows))
            if not tables:
                return
            # If no sheet has the columns, the error lists those of the widest.
            _, title, header, rows = max(tables, key=lambda table: (table[0], table[0] or filled(table[2])))
            if others := [repr(other) for found, other, _, _ in tables if found and other != title]:
                source.warn(f"Reading only the sheet {title!r}, not {', '.join(others)}")
            yield from table_rows(header, rows, columns)
        except (*_DAMAGE, OSError) as error:
            raise InvalidArgumentError(
                f"is not a readable XLSX, XLS or ODS workbook ({error}); save it again as .xlsx or CSV UTF-8"
            ) from None


def _visible_sheets(file: IO[bytes]) -> _Sheets:
    if zipfile.is_zipfile(file):
        archive = zipfile.ZipFile(file)
        if sum(part.file_size for part in archive.infolist()) > UNPACKED_BYTES:
            raise InvalidArgumentError(f"unpacks to more than {UNPACKED_BYTES >> 20} MiB; save it as CSV")
        if "content.xml" not in archive.namelist():
            yield from _xlsx_sheets(file)
            return
        _check_ods(archive.open("content.xml"))
    file.seek(0)
    book = CalamineWorkbook.from_filelike(file)
    for sheet in book.sheets_metadata:
        if sheet.visible == SheetVisibleEnum.Visible:
            cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
            yield sheet.name, cells.iter_rows(preserve_errors=True, empty_as_none=True)


def _xlsx_sheets(file: IO[bytes]) -> _Sheets:
    import openpyxl

    @cache
    def load(results: bool) -> Any:
        # It warns of styles and extensions that it would lose on saving.
        with warnings.catch_warnings(action="ignore"):
            return openpyxl.load_workbook(file, read_only=True, data_only=results)

    def numbered(title: str, results: bool) -> Iterator[tuple[int, Any]]:
        sheet = load(results)[title]
        # Some writers state too small a size, which would drop rows.
        sheet.reset_dimensions()
        yield from enumerate(sheet.iter_rows())

    def rows(title: str) -> Iterator[list[object]]:
        # openpyxl gives either formulas or their results, so the second pass runs only if there is a formula.
        results = numbered(title, True)
        for number, row in numbered(title, False):
            if any(cell.data_type == "f" for cell in row):
                computed = next(cells for at, cells in results if at == number)
                # A formula that was never computed is text that began with "=", saved by a script.
                pairs = zip(row, computed, strict=True)
                row = [cell if (new.value, new.data_type) == (None, "n") else new for cell, new in pairs]
            yield list(map(_xlsx_value, row))

    return (
        (sheet.title, rows(sheet.title)) for sheet in load(False).worksheets if sheet.sheet_state == "visible"
    )


def _xlsx_value(cell: Any) -> object:
    if isinstance(cell.value, str):
        return _ESCAPED.sub(lambda escape: chr(int(escape[1], 16)), cell.value)
    # The number 7 in the format 000 is the id that its owner sees as 007.
    if type(cell.value) is int and re.fullmatch("00+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    return cell.value


def _check_ods(content: IO[bytes]) -> None:
    """Calamine fills in every empty cell of every sheet on opening, so they are counted first."""
    before = rows = height = width = 0
    for _, element in iterparse(content):
        if element.tag == f"{_ODS}table-row":
            rows, at = rows + int(element.get(f"{_ODS}number-rows-repeated", 1)), 0
            for cell in element:
                at += int(cell.get(f"{_ODS}number-columns-repeated", 1))
                if len(cell) or any(name.endswith(("}value-type", "}formula")) for name in cell.attrib):
                    height, width = rows, max(width, at)
            element.clear()
            _check_size(before + height * width)
        elif element.tag == f"{_ODS}table":
            before, rows, height, width = before + height * width, 0, 0, 0


def _check_size(cells: int) -> None:
    if cells > SHEET_CELLS:
        raise InvalidArgumentError(
            f"spans more than {SHEET_CELLS:,} cells; delete stray cells far from the table, or use CSV"
        )


def _filled_rows(sheet: Iterable[Sequence[object]]) -> Iterator[Cells]:
    height = width = 0
    for line, row in enumerate(sheet, 1):
        if end := max((at for at, cell in enumerate(row, 1) if cell is not None), default=0):
            height, width = height + 1, max(width, end)
            _check_size(height * width)
            yield line, list(map(_value, row[:end])), ""


def _value(cell: object) -> object:
    """A workbook stores whole numbers as floats too."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return cell.value if isinstance(cell, CellError) else cell


def write_workbook(stream: IO[bytes], header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("bank")

    def text_cell(text: str, name: str, row_id: str) -> Any:
        escaped = _TO_ESCAPE.sub(lambda character: f"_x{ord(character[0]):04X}_", text)
        if len(escaped) > _CELL_CHARS:
            raise InvalidArgumentError(
                f"the {name} of {row_id!r} would not fit the {_CELL_CHARS:,} characters of an XLSX cell; "
                "write JSON Lines or CSV instead"
            )
        cell = WriteOnlyCell(sheet, escaped)
        cell.data_type = "s"
        return cell if text else None

    with closing(sheet):
        sheet.append(list(header))
        for row in rows:
            sheet.append([text_cell(text, name, row[0]) for name, text in zip(header, row, strict=True)])
    # A zip file is written with seeks, which neither a pipe nor gzip allows.
    book.save(packed := io.BytesIO())
    stream.write(packed.getvalue())
