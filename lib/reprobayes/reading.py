"""One column of numbers from a delimited text file: read rightly, or refused by row."""

import csv
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import StringIO
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

MAX_VALUES, MAX_BYTES = 1_000_000, 200_000_000
HEAD = 200  # the layout is judged from this many rows
_NUMBER = r"[+-]?[.,]?[0-9][0-9.,]*(?:[eE][+-]?[0-9]+)?"
_GROUPED = r"[+-]?[1-9][0-9]{0,2}(?:[%s][0-9]{3})+"
_MISSING = r"#?n[./]?[ad]\.?|nan|null|none|missing|inf|bdl|lo[dq]|#.*!|.* [\d.,]+"
_NAME = rf"(?i)(?!(?:{_MISSING})$)[(\[%# ]*[^\W\d].*"
_TOTAL = r"(?i)\s*((grand |sub-?)?totals?|sum|mean|average|median|sd)[\s:]*"


@dataclass(frozen=True)
class Column:
    """The numbers, their column's name, how many empty cells were skipped, and each one's row."""

    values: NDArray[np.float64]
    name: str
    skipped: int
    rows: NDArray[np.int64]


def read_column(path: str | Path, column: str | None = None, decimal: str | None = None) -> Column:
    """Read the column with this name or position (from 1) from a UTF-8 text file.

    `decimal` is "." or ",", for a file that leaves it in doubt. A cell that is no number,
    an ambiguous file or an unknown column raises a ValueError that names the row or the choices.
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
    if Path(path).stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB")
    try:
        text = Path(path).read_text(encoding="utf-8-sig").replace("−", "-")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from None
    wanted, top = _fold("" if column is None else str(column)), text[: csv.field_size_limit()]
    delimiter = _delimiter(top, wanted, decimal)
    start, index, header = _locate(_head(top, delimiter), wanted)
    cells, rows, skipped = _cells(_rows(text, delimiter), start, index, header)
    continental = delimiter == ";" or (delimiter == "\t" and bool(re.search(r"\d,\d", top)))
    values = _numbers(cells, rows, decimal, continental)
    if len(values) > 4 and values[-1] and math.isclose(values[-1], sum(values[:-1].tolist())):
        raise ValueError(f"row {rows[-1]} is the sum of the rest; delete it, or move it up if data")
    name = header[index].strip() if header else f"column {index + 1}"
    return Column(values, name, skipped, np.array(rows))


def _fold(name: str) -> str:
    return " ".join(name.replace("−", "-").casefold().split())


def _count(cells: Iterable[str]) -> int:
    return sum(bool(re.fullmatch(_NUMBER, cell.strip())) for cell in cells)


def _head(top: str, delimiter: str) -> list[list[str]]:
    return list(islice(csv.reader(StringIO(top), delimiter=delimiter, skipinitialspace=True), HEAD))


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Rows, numbered as in a spreadsheet. An open quotation must not swallow the rest."""
    reader = csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    number = 0
    try:
        for number, row in enumerate(reader, 1):
            yield number, row
    except csv.Error:
        raise ValueError(f"row {number + 1} has a stray quotation mark or a huge cell") from None


def _delimiter(top: str, wanted: str, decimal: str | None) -> str:
    """Of the marks that split many rows, the one that yields most numbers; else an unused one."""
    single, lines = "\x1f", [line.strip() for line in top.split("\n", HEAD)[:HEAD] if line.strip()]
    splits = {mark: [row for row in _head(top, mark) if len(row) > 1] for mark in "\t;,"}
    marks = [mark for mark, rows in splits.items() if len(rows) > len(lines) // 3]
    best = max(marks, key=lambda mark: _count(chain(*splits[mark])), default=single)
    body = [line for line in lines if re.fullmatch(r"[+-]?\d+(,\d+)?([eE][+-]?\d+)?", line)]
    if best != "," or len(body) <= len(lines) // 3:
        return best
    # Rows such as 3,5 are two whole numbers or one decimal. A header usually tells which.
    above = _fold(["", *lines][lines.index(body[0])])
    if decimal == "," or (above and ("," not in above or wanted == above.strip('"'))):
        return single
    if decimal is None and (not above or above.startswith(f"{wanted}, ")):
        raise ValueError(f"{body[0]!r} may be one number or two; give --decimal , or --decimal .")
    return best


def _locate(head: list[list[str]], wanted: str) -> tuple[int, int, list[str]]:
    """How many rows precede the data, the column's index, and the header (empty if none)."""
    table = [[_fold(cell) for cell in row] for row in head]
    filled = [sum(map(bool, row)) for row in table]
    if not any(filled):
        raise ValueError("the file holds no numbers")
    widest = filled.index(max(filled))
    used = sorted({j for row in table[widest:] for j, cell in enumerate(row) if cell})
    places = {str(j + 1): j for j in used} | ({"": used[0]} if len(used) == 1 else {})
    searched = [widest] if re.fullmatch(_NUMBER, wanted) else range(len(table))
    if wanted and (found := [i for i in searched if wanted in table[i]]):
        for i, later in zip(found, [*found[1:], HEAD], strict=True):  # a title may hold the name
            j = table[i].index(wanted)
            if _count(cell for row in table[i + 1 : later] for cell in row[j : j + 1]):
                break
        if wanted in places or table[i].count(wanted) > 1:
            raise ValueError(f"row {i + 1}: {wanted!r} could mean two columns; name them apart")
        return i + 1, j, head[i]
    index = places.get(wanted)
    cells = [row if index is None else row[index : index + 1] for row in table]
    numeric = (i for i, row in enumerate(cells) if _count(row))
    above = [i for i in range(next(numeric, widest + 1)) if any(cells[i])]
    if index is None:
        names = head[max(reversed(above), key=filled.__getitem__)] if above else list(places)
        choices = ", ".join(repr(name.strip()) for name in names if name.strip())
        problem = f"no column is named {wanted!r}" if wanted else "there are several columns"
        raise ValueError(f"{problem}; choose --column from {choices}")
    if not above:
        return 0, index, []
    i = above[-1]  # the header, unless it is a first value that is no number
    follows_a_name = i - 1 in above and not re.search("[ =]", cells[i - 1][0])
    if follows_a_name or not re.match(_NAME, cells[i][0]):
        raise ValueError(f"row {i + 1}: {head[i][index]!r} is no number; if a name, give --column")
    return i + 1, index, head[i]


def _cells(
    table: Iterator[tuple[int, list[str]]], start: int, index: int, header: list[str]
) -> tuple[list[str], list[int], int]:
    """The column's filled cells, their rows, and the number of empty ones."""
    named = max((j + 1 for j, name in enumerate(header) if name.strip()), default=0)
    cells: list[str] = []
    rows, ends, width, number = [], {}, 0, start
    for number, row in islice(table, start, None):
        cell = row[index].strip() if index < len(row) else ""
        if number > start + 2 * MAX_VALUES or (cell and len(cells) == MAX_VALUES):
            raise ValueError(f"row {number}: the limit is {MAX_VALUES:,} values")
        if not cell and not "".join(row).strip():
            continue
        width = width or max(len(row), named)  # rows may all end in a spare delimiter
        if len(row) != width or (0 < len(header) < width and "".join(row[len(header) :]).strip()):
            expected = width if len(row) != width else len(header)
            raise ValueError(f"row {number} has {len(row)} cell(s), where {expected} are expected")
        if cell:
            ends[bool(cells)] = number, row
            cells.append(cell)
            rows.append(number)
    if not cells:
        raise ValueError("the column holds no numbers")
    for end, row in ends.values():
        if any(re.fullmatch(_TOTAL, label) for label in row):
            raise ValueError(f"row {end} is labelled as a total or summary; delete or relabel it")
    return cells, rows, number - start - len(cells)


def _numbers(
    cells: list[str], rows: list[int], decimal: str | None, continental: bool
) -> NDArray[np.float64]:
    """The cells as numbers, with one decimal mark throughout."""
    text = "\n".join([cell.replace("\n", " ") for cell in cells])

    def require(pattern: str, problem: str) -> None:
        if other := re.search(rf"(?m)^(?!(?:{pattern})$)", text):
            i = text.count("\n", 0, other.start())
            raise ValueError(f"row {rows[i]}: {cells[i][:40]!r} {problem}")

    require(_NUMBER, "is not a number")
    if decimal is None:
        decimal = "," if "," in text else "."
        grouped = re.match(rf"(?:(?:{_GROUPED % decimal}|[+-]?\d{{1,3}})(?:\n|$))++\Z", text)
        doubt = decimal == "," or continental or re.search(r"(?m)^\d{3}$", text)
        if (grouped and doubt) or (decimal == "," and "." in text):
            require(rf"[^{decimal}\n]*", "may be read two ways; give --decimal . or --decimal ,")
    group = "," if decimal == "." else "."
    whole = rf"[+-]?\d*|{_GROUPED % group}"
    require(rf"(?:{whole})(?:[{decimal}]\d*)?(?:[eE].+)?", f"does not suit --decimal {decimal}")
    values = np.array(text.replace(group, "").replace(",", ".").split(), dtype=float)
    if np.isinf(values).any():
        raise ValueError(f"row {rows[np.isinf(values).argmax()]}: the number is too large")
    return values
