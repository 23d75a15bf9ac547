"""Tidy rows as CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable

from longform.report.wording import printable
from longform.results.rows import COLUMNS, Row

_FORMULA = re.compile(r"\t|\s*[=+\-@＝＋－＠]")


def csv_text(rows: Iterable[Row]) -> str:
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(COLUMNS)
    writer.writerows([_cell(row[column]) for column in COLUMNS] for row in rows)
    return out.getvalue()


def for_excel(text: str) -> str:
    """Excel reads UTF-8 only after a byte-order mark, which plain ASCII does not need."""
    return text if text.isascii() else f"\ufeff{text}"


def _cell(value: str | float | None) -> str | float | None:
    if not isinstance(value, str):
        return None if value is None else round(value, 6)
    text = printable(value)
    return f"'{text}" if _FORMULA.match(text) else text
