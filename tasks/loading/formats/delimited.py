"""CSV as people save it: any separator, a title above the header, a row per structure or atom."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain, islice
from typing import Any

from ....symmetry.errors import InputError
from ..errors import BadRowError
from ..limits import MAX_LINE_CHARACTERS
from ..records import Record, names
from . import Pending, format_of
from .long_table import point_columns, structures
from .piece import Piece

_SEPARATORS = ",;\t| "
_LINES_ABOVE_THE_HEADER = 30
_INTEGER = re.compile(r"[-+]?(0|[1-9]\d{0,17})")
_DECIMAL = re.compile(r"[-+]?(\d+[.,]\d*|[.,]\d+|\d+(?=e))(e[-+]?\d+)?|[-+]?(nan|inf)", re.I)
# Where commas separate the cells, this is more likely a thousand than a one.
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
# With a decimal mark as well, the marks between the thousands leave no doubt.
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([,.'\s])\d{3}(\1\d{3})*(?!\1)[.,]\d+")
_FOOTERS = ("total", "totals", "sum")


class Numeral(float):
    """A cell that reads as a number, but may be a name among others, as the protein 1e10 is."""

    __slots__ = ("spelling",)
    spelling: str

    def __str__(self) -> str:
        return self.spelling


def rows(piece: Piece) -> Iterator[Pending]:
    """A card may give the separator, the names and the lines to skip, as for `load_dataset`."""
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    card = piece.around.card
    with piece.lines() as lines:
        skip = card["skiprows"] if isinstance(card.get("skiprows"), int) else 0
        start = list(islice(lines, skip, skip + _LINES_ABOVE_THE_HEADER))
        if not "".join(start).strip():
            return
        declared = str(card.get("delimiter") or card.get("sep") or "").replace("\\t", "\t")
        skipped, separator = _find_header(start, declared if len(declared) == 1 else _SEPARATORS)
        if given := card.get("column_names") or card.get("names"):
            separator = declared if len(declared) == 1 else ","
            skipped, start[: card.get("header") == 0] = 0, [separator.join(given) + "\n"]
        if not re.search(r"[^\W\d_eE]", start[skipped]) and start[skipped].strip():
            raise InputError(f"{piece.file.path} has no column names; add a line such as x,y,z.")
        table = _cells(chain(start[skipped:], lines), separator)
        header = _unique(next(table))
        record = partial(_record, header, separator, piece.around.verbatim)
        if card.get("dtype") is str:
            yield from (partial(dict, zip(header, cells, strict=False)) for cells in table)
            return
        first = list(islice(table, 20))
        table, place = chain(first, table), point_columns(header)
        if not place or not _holds_numbers(first, header.index(place[0])):
            yield from (partial(record, cells) for cells in table)
            return
        # A line of units under the header has neither an id nor a number.
        if not any(re.search(r"\d", cell) for cell in first[0]):
            next(table)
        blank = [""] * len(header)
        padded = ([*map(str.strip, cells), *blank[len(cells) :]] for cells in table)
        yield from structures(piece.file.path, header, padded, record)


def _holds_numbers(rows: list[list[str]], index: int) -> bool:
    cells = (row[index].strip() for row in rows if index < len(row))
    return any(re.fullmatch(r"\S?[\d.,]+([eE]\S?\d+)?\S?", cell) for cell in cells)


def typed(cell: str, separator: str = ",", verbatim: bool = False) -> Any:
    """A number, a truth value or None where the text is one; else the text."""
    text = cell.strip()
    if not text or len(text) > 40:
        return cell if text else None
    value = _short_value(text, separator)
    if verbatim and isinstance(value, float) and str(value) != text:
        value = Numeral(value)
        value.spelling = text
    return value


@lru_cache(maxsize=4096)
def _short_value(cell: str, separator: str) -> Any:
    text = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
    if _INTEGER.fullmatch(text):
        return int(text)
    if grouped := _THOUSANDS.fullmatch(text):
        return float(text.replace(grouped[1], "").replace(",", "."))
    if _DECIMAL.fullmatch(text) and not (separator == "," and _GROUPED.fullmatch(text)):
        return float(text.replace(",", "."))
    return {"true": True, "false": False}.get(text.lower(), cell)


def _cells(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    """The header, then the rows, without blank ones, comments, totals or repeats of the header."""
    last = ""

    def remembered() -> Iterator[str]:
        nonlocal last
        for line in lines:
            last = line
            yield line
        last = ""  # the reader asks for more within a row only inside quotes

    header: list[str] = []
    for cells in csv.reader(remembered(), delimiter=separator, skipinitialspace=True):
        if header and not last.endswith("\n") and (not last or _is_unfinished(cells, header)):
            raise EOFError("its last row is not complete")
        if not any(map(str.strip, cells)) or cells == header:
            continue
        comment = len(cells) < len(header) and cells[0].startswith("#")
        if not header or not (comment or cells[0].strip(" :").lower() in _FOOTERS):
            yield cells
            header = header or cells


def _is_unfinished(cells: list[str], header: list[str]) -> bool:
    filled = any(map(str.strip, cells))
    return filled and (len(cells) < len(header) or cells[-1].count("[") > cells[-1].count("]"))


def _find_header(lines: list[str], separators: str) -> tuple[int, str]:
    """The line and separator that give the most names that we know, or else the most names."""
    best, choice = (0, 0), (0, separators[0])
    for number, line in enumerate(lines):
        for separator in separators:
            if len(line) > 1_000_000:
                continue
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            filled = [cell for cell in cells if cell.strip()]
            known = sum(names.is_geometry(cell) for cell in filled if len(cell) < 80)
            words = (cell for cell in filled if isinstance(typed(cell, separator), str))
            texts = sum(not cell.isdecimal() and not format_of(cell) for cell in words)
            if separator == " " and (known < 3 or re.search(r"[,;\t|]", line)):
                continue
            if texts > len(filled) / 2 and not any(re.search(r"[\[(]-?\d", c) for c in filled):
                score = (known, len(filled))
                if score > best:
                    best, choice = score, (number, separator)
        if best[0] and best[1] > 1 and number > choice[0] + 3:
            break
    return choice


def _unique(header: list[str]) -> list[str]:
    titles = [cell.strip().lstrip("#").strip() for cell in header]
    repeated = {title for title, count in Counter(titles).items() if title and count > 1}
    if clash := sorted(filter(names.is_geometry, repeated)):
        raise ValueError(f"two columns are named {clash[0]!r}")
    return [
        title if title and title not in repeated else f"{title or 'column'} {number + 1}"
        for number, title in enumerate(titles)
    ]


def _record(header: list[str], separator: str, verbatim: bool, cells: Sequence[str]) -> Record:
    if any(map(str.strip, cells[len(header) :])):
        raise BadRowError(
            f"has {len(cells)} cells under {len(header)} names; quote the cells that hold "
            f"{separator!r}"
        )
    values = chain((typed(cell, separator, verbatim) for cell in cells), [None] * len(header))
    return dict(zip(header, values, strict=False))
