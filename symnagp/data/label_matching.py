"""The rule that matches a cell to a training label.

The Python export copies the source of this module, so it imports only NumPy and the standard library, and uses no
syntax newer than Python 3.10.
"""

import re
import unicodedata
from datetime import datetime
from typing import Any

import numpy as np


class LabelIndex:
    """Text matches a text label by its spelling, so "1.10" is not "1.1". Any other pair matches by its value."""

    def __init__(self, source: str, labels: list[tuple[str, bool]]) -> None:
        """`labels` has the spelling of each label of the column `source`, and whether that label is text."""
        self._source = source
        self._labels = labels
        self._by_spelling: dict[str, list[int]] = {}
        self._by_value: dict[Any, list[int]] = {}
        for index, (label, _) in enumerate(labels):
            self._by_spelling.setdefault(normalize_label(label), []).append(index)
            self._by_value.setdefault(parse_label(label), []).append(index)

    def find_index(self, cell: Any) -> int | None:
        """The index of the label that `cell` matches, or None. Raises a ValueError if it matches several."""
        matches = self._by_value.get(parse_label(cell), [])
        typed_matches = [index for index in matches if not self._labels[index][1]]
        if isinstance(cell, str):
            matches = self._by_spelling.get(normalize_label(cell), typed_matches)
        if len(matches) <= 1:
            return matches[0] if matches else None
        for index in matches:
            if self._labels[index] == (str(cell), isinstance(cell, str)):
                return index
        candidates = " or ".join(repr(self._labels[index][0]) for index in matches)
        raise ValueError(
            f"Column {self._source!r} has {cell!r}, which could be the label {candidates}. "
            "Give the column as text, spelled as in training."
        )


def normalize_label(cell: Any) -> str:
    """The spelling of `cell`, in composed Unicode, without surrounding or repeated spaces."""
    return " ".join(unicodedata.normalize("NFC", str(cell)).split())


def parse_label(cell: Any) -> Any:
    """The number or datetime that `cell` spells, or else its normalized spelling. A boolean is 0 or 1."""
    text = normalize_label(cell)
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if re.fullmatch(r"[-+]?\d{1,40}", text):
        return int(text)  # exact, unlike a float
    if re.fullmatch(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?%?", text):
        return _round_label(float(text.removesuffix("%")))
    try:
        return datetime.fromisoformat(text) if re.match(r"\d{4}-\d\d-\d\d($|[T ]\d\d:)", text) else text
    except ValueError:
        return text


def _round_label(number: float) -> float:
    """`number` without the digits that change when it is stored as a float32, or in a spreadsheet."""
    if number.is_integer() or abs(number) == np.inf:
        return number
    is_single_precision = float(np.float32(number)) == number
    return float(str(np.float32(number)) if is_single_precision else f"{number:.15g}")
