"""Column names: resolving a user's references to them, abbreviating them, and listing names and rows in messages."""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches

from symnagp.data.schema import make_unique_name

MAX_NAME_LENGTH = 20

_ABBREVIATED_WORD_LENGTH = 4
_MAX_LISTED_ROWS = 8
_UNIT_SUFFIX_PATTERN = re.compile(r"\s*[(\[].*", re.DOTALL)
_RANGE_PATTERN = re.compile(r"\s*(\d+)-(\d+)\s*")
_WORD_PATTERN = re.compile(r"[^\W_]+")


def find_column(query: str, names: Sequence[str], aliases: Mapping[str, str] | None = None) -> str:
    """The one of `names` that `query` refers to.

    In order of precedence, `query` is a name, a key of `aliases`, a column number from 1, or an inexact match that
    is unique.
    """
    if query in names:
        return query
    query = query.strip()
    if aliases and aliases.get(query) in names:
        return aliases[query]
    if name := find_name_by_number(query, names):
        return name
    matches = _find_inexact_matches(query, names)
    if not matches:
        suggestion = suggest_name(query, names)
        raise ValueError(f"There is no column {query!r}.{suggestion} The columns are {format_names(names)}.")
    if len(matches) > 1:
        raise ValueError(
            f"Column {query!r} is ambiguous: it could be {format_names(matches, 'or')}. "
            "Use a longer prefix, or the column number."
        )
    return matches[0]


def find_columns(queries: Iterable[str], names: Sequence[str], aliases: Mapping[str, str] | None = None) -> list[str]:
    """The distinct `names` that `queries` refer to.

    A query is a name, or a comma-separated list of queries for `find_column` and ranges of column numbers (2-5).
    """
    columns: list[str] = []
    for query in queries:
        parts = [query] if query in names else query.split(",")
        for part in parts:
            columns += _expand_range(part, names) or [find_column(part, names, aliases)]
    return list(dict.fromkeys(columns))


def find_name_by_number(query: str, names: Sequence[str]) -> str | None:
    """The name whose number, from 1, is `query`, or None if `query` is not such a number."""
    if query.isdecimal() and 1 <= int(query) <= len(names):
        return names[int(query) - 1]
    return None


def _find_inexact_matches(query: str, names: Sequence[str]) -> list[str]:
    """The `names` that equal `query` after normalization; or else after abbreviation; or else that start with it."""
    key = normalize_name(query)
    return (
        [name for name in names if normalize_name(name) == key]
        or [name for name, abbreviation in zip(names, abbreviate_names(names), strict=True) if abbreviation == query]
        or [name for name in names if key and normalize_name(name).startswith(key)]
    )


def _expand_range(query: str, names: Sequence[str]) -> Sequence[str]:
    """The `names` in the inclusive range `query`. Empty if `query` is itself a name, or is not a valid range."""
    match = _RANGE_PATTERN.fullmatch(query)
    if match is None or query in names:
        return []
    first, last = map(int, match.groups())
    return names[first - 1 : last] if 1 <= first <= last <= len(names) else []


def normalize_name(name: str) -> str:
    """A key for `name` that ignores case, and treats runs of whitespace and underscores as one space."""
    return re.sub(r"[\s_]+", " ", name.casefold()).strip()


def strip_units(name: str) -> str:
    """`name` up to its first opening bracket, unless that is empty: "load (N)" gives "load"."""
    return _UNIT_SUFFIX_PATTERN.sub("", name) or name


def suggest_name(query: str, names: Sequence[str]) -> str:
    """A sentence, with a leading space, that suggests the closest of `names` to `query`. Empty if none is close."""
    names_by_key = {normalize_name(spelling): name for name in names for spelling in (name, strip_units(name))}
    close_keys = get_close_matches(normalize_name(query), names_by_key, n=1)
    return f" Did you mean {names_by_key[close_keys[0]]!r}?" if close_keys else ""


def format_names(names: Sequence[str], conjunction: str = "and", max_count: int = 12) -> str:
    """`names` for a message, as "'a', 'b' and 'c'". Those after the first `max_count` are only counted."""
    items = [repr(name) for name in names[:max_count]]
    if len(names) > max_count:
        items.append(f"{len(names) - max_count:,} more")
    if len(items) <= 1:
        return "".join(items)
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}"


def format_row_numbers(row_numbers: Sequence[int]) -> str:
    """`row_numbers` for a message, as "row 3" or "rows 3, 5". A long list is truncated."""
    text = ", ".join(map(str, row_numbers[:_MAX_LISTED_ROWS]))
    if len(row_numbers) > _MAX_LISTED_ROWS:
        text += ", ..."
    return f"row {text}" if len(row_numbers) == 1 else f"rows {text}"


def abbreviate_names(names: Sequence[str]) -> list[str]:
    """`names`, with the longer ones abbreviated to MAX_NAME_LENGTH characters, plus a suffix if that is not unique."""
    used_names = {name for name in names if len(name) <= MAX_NAME_LENGTH}
    abbreviations = []
    for name in names:
        if len(name) > MAX_NAME_LENGTH:
            name = make_unique_name(_abbreviate_name(name), used_names)
            used_names.add(name)
        abbreviations.append(name)
    return abbreviations


def _abbreviate_name(name: str) -> str:
    words = _WORD_PATTERN.findall(strip_units(name)) or ["x"]
    if len("_".join(words)) > MAX_NAME_LENGTH:
        words[:-1] = [word[:_ABBREVIATED_WORD_LENGTH] for word in words[:-1]]
    return "_".join(words)[:MAX_NAME_LENGTH].rstrip("_")
