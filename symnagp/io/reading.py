"""Reading a table from a file. The file signature determines the format; the file name is ignored."""

import csv
import gzip
import io
import sys
import zlib
from dataclasses import replace
from pathlib import Path

from symnagp.data.limits import MAX_BYTES, check_shape
from symnagp.io.delimited import read_delimited
from symnagp.io.layout import Layout
from symnagp.io.parquet import read_parquet
from symnagp.io.table import Table
from symnagp.io.workbook import read_workbook
from symnagp.output.kinds import GZIP_SIGNATURE, PARQUET_SIGNATURE

_STDIN_PATH = "-"

_ZIP_SIGNATURE = b"PK\x03\x04"  # xlsx and ods
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # xls


def read_table(path: str | Path, layout: Layout | None = None, verbatim: bool = False) -> Table:
    """The table in the file at `path`, or on standard input if `path` is "-".

    `verbatim` makes it faster to write every cell of a text file as typed.
    A file that cannot be read raises a ValueError that names it.
    """
    source = "standard input" if str(path) == _STDIN_PATH else str(path)
    layout = layout or Layout()
    try:
        table = _parse_content(_read_content(path), source, layout, verbatim)
        if table.frame.empty:
            raise ValueError("The table has no rows of data.")
        check_shape(*table.frame.shape)
    except UnicodeError:
        raise ValueError(
            f"Cannot read {source}: the file is not {layout.encoding} text. "
            "Specify its encoding, for example --encoding cp1252 or --encoding shift_jis."
        ) from None
    except (OSError, EOFError, zlib.error, csv.Error, ValueError) as error:
        reason = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise ValueError(f"Cannot read {source}. {reason}.") from None
    return replace(table, date_order=layout.date_order)


def _read_content(path: str | Path) -> bytes:
    """The bytes at `path`, decompressed if they are in gzip format."""
    if str(path) == _STDIN_PATH:
        content = sys.stdin.buffer.read()
    else:
        _check_size(Path(path).stat().st_size)
        content = Path(path).read_bytes()
    if content.startswith(GZIP_SIGNATURE):
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
    _check_size(len(content))
    return content


def _check_size(byte_count: int) -> None:
    if byte_count > MAX_BYTES:
        raise ValueError(f"The file is larger than symnagp's limit of {MAX_BYTES / 1e9:g} GB.")


def _parse_content(content: bytes, source: str, layout: Layout, verbatim: bool) -> Table:
    if content.startswith((_ZIP_SIGNATURE, _OLE_SIGNATURE)):
        return read_workbook(content, source, layout)
    if content.startswith(PARQUET_SIGNATURE):
        return read_parquet(content, source)
    return read_delimited(content, source, layout, verbatim)
