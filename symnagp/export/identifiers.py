"""Conversion of column names to identifiers in exported source code."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from symnagp.export.statements import TEMPORARY_PATTERN

MAX_STEM_LENGTH = 40

_TRANSLITERATIONS = {"%": "_percent_", "°": "_deg_", "ß": "ss"}


def make_identifiers(names: Sequence[str], is_reserved: Callable[[str], bool]) -> list[str]:
    """Return a distinct ASCII identifier for each of `names`. A name that is already usable stays unchanged.

    `is_reserved` tells whether the target language or the exported code already uses an identifier.
    """

    def is_available(identifier: str) -> bool:
        return not is_reserved(identifier) and not TEMPORARY_PATTERN.match(identifier)

    stems = [_sanitize_name(name) for name in names]
    unchanged_names = {name for name, stem in zip(names, stems, strict=True) if stem == name and is_available(name)}
    used_identifiers = set(unchanged_names)
    identifiers = []
    for name, stem in zip(names, stems, strict=True):
        if name in unchanged_names:
            unchanged_names.remove(name)  # a repeat of this name needs a suffix
            identifiers.append(name)
            continue
        identifier = stem if is_available(stem) else f"{stem}_"
        suffix = 1
        while identifier in used_identifiers:
            suffix += 1
            identifier = f"{stem}_{suffix}"
        used_identifiers.add(identifier)
        identifiers.append(identifier)
    return identifiers


def _sanitize_name(name: str) -> str:
    """Reduce `name` to ASCII letters, digits and underscores, starting with a letter."""
    transliterated = "".join(map(_convert_to_ascii, unicodedata.normalize("NFKD", name)))
    stem = re.sub("[^A-Za-z0-9]+", "_", transliterated).strip("_")
    stem = stem[:MAX_STEM_LENGTH].rstrip("_")
    return stem if stem[:1].isalpha() else f"column_{stem}".rstrip("_")


def _convert_to_ascii(character: str) -> str:
    if unicodedata.combining(character):
        return ""
    if match := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character, "")):
        letter_case, unicode_name = match.groups()
        letter_name = unicode_name.lower().replace("lamda", "lambda")
        return f"_{letter_name}_" if letter_case == "SMALL" else f"_{letter_name.title()}_"
    return _TRANSLITERATIONS.get(character, character)
