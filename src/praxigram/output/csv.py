"""CSV files that a spreadsheet opens safely."""

import csv
import io

import polars as pl

_FORMULA = r"^[=+\-@\t\r]"
_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_HARMLESS = rf"^{_NUMBER}(±({_NUMBER}|nan))?$"


def csv_bytes(table: pl.DataFrame) -> bytes:
    """A table as UTF-8 CSV, with an apostrophe before text that would run as a formula.

    >>> print(csv_bytes(pl.DataFrame({"@who": ["=1+1", "-2.50±0.10"]})).decode().strip())
    '@who
    '=1+1
    -2.50±0.10
    """
    header, text = io.StringIO(), io.BytesIO()
    csv.writer(header).writerow(_guarded(pl.Series(table.columns, dtype=pl.String)))
    text.write(header.getvalue().removesuffix("\r\n").encode() + b"\n" * bool(table.width))
    body = [_guarded(column) if column.dtype == pl.String else column for column in table]
    pl.DataFrame({str(at): one for at, one in enumerate(body)}).write_csv(
        text, include_header=False
    )
    return text.getvalue()


def _guarded(text: pl.Series) -> pl.Series:
    risky = text.str.contains(_FORMULA)
    if not risky.any():
        return text
    risky = (risky & ~text.str.contains(_HARMLESS)).fill_null(False)
    return ("'" + text).zip_with(risky, text)
