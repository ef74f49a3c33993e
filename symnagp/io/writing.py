"""Writing a table with its predictions, in the format that the suffix of the output path names."""

import csv
import gzip
import io
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO

lazy import pyarrow.parquet as pq

from symnagp.output.atomic import open_output
from symnagp.output.kinds import (
    GZIP_SUFFIX,
    PARQUET_SIGNATURE,
    FileKind,
    get_format_suffix,
    read_head,
    read_leading_rows,
)
lazy from symnagp.io.delimited_writer import write_delimited
lazy from symnagp.io.parquet_writer import write_parquet
lazy from symnagp.io.prediction_table import PREDICTION_PREFIX, PredictionTable
lazy from symnagp.io.workbook_writer import SHEET_NAME, write_workbook

type Writer = Callable[[PredictionTable, BinaryIO], None]

_PARQUET_SUFFIX = ".parquet"
_GZIP_LEVEL = 6  # as in the gzip program; Python's default of 9 is several times slower


def write_csv(table: PredictionTable, stream: BinaryIO) -> None:
    write_delimited(table, stream, ",")


def _write_tsv(table: PredictionTable, stream: BinaryIO) -> None:
    write_delimited(table, stream, "\t")


def _write_compressed(writer: Writer, table: PredictionTable, stream: BinaryIO) -> None:
    with gzip.GzipFile("", "wb", _GZIP_LEVEL, stream, mtime=0) as gzip_file, io.BufferedWriter(gzip_file) as buffer:
        writer(table, buffer)


_TEXT_WRITERS: dict[str, Writer] = {".csv": write_csv, ".tsv": _write_tsv, ".txt": write_csv}
_WRITERS: dict[str, Writer] = {
    **_TEXT_WRITERS,
    ".xlsx": lambda table, stream: write_workbook(table, stream),
    _PARQUET_SUFFIX: lambda table, stream: write_parquet(table, stream),
    **{suffix + GZIP_SUFFIX: partial(_write_compressed, writer) for suffix, writer in _TEXT_WRITERS.items()},
    GZIP_SUFFIX: partial(_write_compressed, write_csv),
}


def write_predictions(table: PredictionTable, path: Path) -> None:
    """Write `table` to `path` atomically. A suffix that names no format gives CSV."""
    writer = _WRITERS.get(get_format_suffix(path), write_csv)
    with open_output(path, PREDICTIONS) as stream:
        writer(table, stream)


def check_dependencies(path: Path) -> None:
    """Raise a ValueError if the format of `path` requires a package that is not installed."""
    if get_format_suffix(path) == _PARQUET_SUFFIX and not find_spec("pyarrow"):
        raise ValueError(f"Cannot write {path}: Parquet files require pyarrow. Install it with: pip install pyarrow")


def _is_prediction_file(path: Path) -> bool:
    """Whether `path` is a table, in any output format, whose last column is named as a prediction."""
    return any(len(header) > 1 and str(header[-1]).startswith(PREDICTION_PREFIX) for header in _read_headers(path))


def _read_headers(path: Path) -> list[list]:
    """The header of `path` in each output format that it may have."""
    head = read_head(path)
    try:
        if head.startswith(PARQUET_SIGNATURE):
            return [pq.read_schema(path).names]
        return read_leading_rows(path, [SHEET_NAME], 1) or [_parse_header(head, separator) for separator in ",\t"]
    except ImportError, OSError, ValueError, csv.Error:
        return []


def _parse_header(head: bytes, separator: str) -> list[str]:
    return next(csv.reader(io.StringIO(head.decode(errors="replace"), newline=""), delimiter=separator), [])


PREDICTIONS = FileKind("a table of predictions", tuple(_WRITERS), _is_prediction_file)
