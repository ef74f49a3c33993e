"""The options that describe the layout of a file."""

from dataclasses import dataclass

from symnagp.io.dates import DATE_ORDERS
from symnagp.io.separators import WHITESPACE

DETECTION_ROW_COUNT = 300  # unspecified options are detected from this many leading rows
SEPARATOR_ALIASES = {"tab": "\t", "\\t": "\t", "space": WHITESPACE, "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class Layout:
    """The values of --sheet, --header, --separator, --decimal, --encoding and --date-order. None means: detect it."""

    sheet: str | None = None  # a name, or a number from 1
    header: int | None = None  # a row number from 1, or 0 for no header
    separator: str | None = None  # one character, or a key of SEPARATOR_ALIASES
    decimal: str | None = None
    encoding: str = "utf-8"
    date_order: str | None = None  # one of DATE_ORDERS

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal must be '.' or ',', not {self.decimal!r}.")
        if self.date_order not in (None, *DATE_ORDERS):
            raise ValueError(f"--date-order must be 'dmy' or 'mdy', not {self.date_order!r}.")
        if self.separator is not None and len(self.separator) != 1 and self.separator not in SEPARATOR_ALIASES:
            raise ValueError(f"--separator must be one character, 'tab' or 'space', not {self.separator!r}.")
