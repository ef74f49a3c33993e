"""The kinds of output file: the suffixes that each may have, and the existing files that it may replace."""

import gzip
import json
import re
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
lazy from zipfile import is_zipfile

lazy from python_calamine import CalamineError, CalamineWorkbook

MODEL_FORMAT = "symnagp model"  # the value of "format" in a saved model
MAX_MODEL_BYTES = 16 * 2**20
GZIP_SUFFIX = ".gz"
GZIP_SIGNATURE = b"\x1f\x8b"
PARQUET_SIGNATURE = b"PAR1"

_HEAD_BYTES = 4 * 2**20  # enough for the header row of the widest table
_MODEL_START_PATTERN = re.compile(rf'\s*\{{\s*"format":\s*"{MODEL_FORMAT}"'.encode())

# The suffixes that name a format. With any other suffix, an output has its default format.
_FORMAT_SUFFIXES = re.findall(
    r"\S+",
    """
    .csv .tsv .xlsx .xlsm .xlsb .xls .ods .parquet .pq .feather .arrow .orc .h5 .hdf5 .nc .mat .dta .sav .rds
    .npy .npz .pkl .pickle .joblib .onnx .sqlite .db .json .jsonl .ndjson .xml .yaml .yml .toml
    .txt .tex .html .htm .pdf .doc .docx .odt .rtf .ppt .pptx .ipynb
    .png .svg .svgz .eps .ps .pgf .jpg .jpeg .tif .tiff .gif .webp .avif .bmp .emf .raw .rgba
    .py .c .h .cc .cpp .hpp .cs .f90 .go .java .jl .js .ts .m .r .rs .sh .sql
    .gz .tgz .bz2 .xz .zst .zip .7z .tar
    """,
)


@dataclass(frozen=True)
class FileKind:
    """One kind of output, in any of its formats."""

    description: str  # for error messages, such as "a saved model"
    suffixes: tuple[str, ...]  # those of the formats that it can be written in
    recognize: Callable[[Path], bool]  # whether an existing file is of this kind, by its content

    def check_suffix(self, path: Path) -> None:
        """Raise a ValueError if the suffix of `path` names a format that this kind cannot be written in."""
        suffix = get_format_suffix(path)
        if path.suffix.lower() in _FORMAT_SUFFIXES and suffix not in self.suffixes:
            raise ValueError(
                f"Cannot write {path}: the format {suffix} is not supported for {self.description}. "
                f"Use the suffix {join_alternatives(self.suffixes)}."
            )

    def check_replaceable(self, path: Path) -> None:
        """Raise a ValueError unless the regular file `path` is absent, empty or of this kind."""
        if path.exists() and path.stat().st_size > 0 and not self.recognize(path):
            raise ValueError(
                f"Cannot write {path}: it exists and does not contain {self.description}. "
                "Choose another path, or delete the file first."
            )


def get_format_suffix(path: Path) -> str:
    """The suffix of `path` in lower case. That of a gzip file includes the format of its content, as in ".csv.gz"."""
    suffix, inner_suffix = path.suffix.lower(), Path(path.stem).suffix.lower()
    return inner_suffix + suffix if suffix == GZIP_SUFFIX and inner_suffix in _FORMAT_SUFFIXES else suffix


def join_alternatives(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} or {last}" if others else last


def read_head(path: Path, byte_count: int = _HEAD_BYTES) -> bytes:
    """The first `byte_count` bytes of `path`, after decompression if it is an intact gzip file."""
    with path.open("rb") as file:
        head = file.read(byte_count)
    if not head.startswith(GZIP_SIGNATURE):
        return head
    try:
        with gzip.open(path) as decompressed_file:
            return decompressed_file.read(byte_count)
    except gzip.BadGzipFile, EOFError, zlib.error:
        return head


def match_head(pattern: bytes) -> Callable[[Path], bool]:
    """A `FileKind.recognize` for the files whose start matches the regular expression `pattern`."""
    return lambda path: re.match(pattern, read_head(path), re.DOTALL) is not None


def read_leading_rows(path: Path, sheet_names: list[str], row_count: int) -> list[list]:
    """The first rows of the last sheet of `path`. Empty unless `path` is a workbook of exactly `sheet_names`."""
    if not is_zipfile(path):
        return []
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            if workbook.sheet_names != sheet_names:
                return []
            return workbook.get_sheet_by_name(sheet_names[-1], load_merged_cells=False).to_python(nrows=row_count)
    except CalamineError:
        return []


def _is_saved_model(path: Path) -> bool:
    """Whether `path` is a saved model of any version, even one that is truncated or has its keys reordered."""
    content = read_head(path, MAX_MODEL_BYTES)
    if _MODEL_START_PATTERN.match(content):
        return True
    try:
        document = json.loads(content)
    except ValueError, RecursionError:
        return False
    return isinstance(document, dict) and document.get("format") == MODEL_FORMAT


SAVED_MODEL = FileKind("a saved model", (".json", ".txt"), _is_saved_model)
