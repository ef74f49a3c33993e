"""Validate the names that a user gives to a model's features and target."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import sympy


def to_symbols(names: Any) -> tuple[sympy.Symbol, ...]:
    """One Symbol for each of `names`, which are distinct strings or Symbols. A single name needs no list."""
    is_single = isinstance(names, str) or not isinstance(names, Iterable)
    items = [names] if is_single else list(names)
    if not items:
        raise ValueError("Each column needs a name, but no name was given.")
    for item in items:
        if not isinstance(item, str | sympy.Symbol):
            raise ValueError(f"Each column needs a name, as a string or a SymPy Symbol, not {item!r}.")
    symbols = tuple(sympy.Symbol(str(item)) if isinstance(item, str) else item for item in items)
    name, count = Counter(symbol.name for symbol in symbols).most_common(1)[0]
    if count > 1:
        raise ValueError(f"More than one column is named {name!r}.")
    return symbols


def apply_renaming(
    symbols: Sequence[sympy.Symbol], target: str, names: Sequence[str] | Mapping[str, str]
) -> tuple[tuple[sympy.Symbol, ...], str]:
    """The new symbols and target name. `names` has one name for each symbol, or maps old names to new ones."""
    if not isinstance(names, Mapping):
        new_symbols = to_symbols(names)
        if len(new_symbols) != len(symbols):
            raise ValueError(
                f"names must be {len(symbols)} names, one for each column, or a mapping from old names to new, "
                f"but it has {len(new_symbols)}."
            )
        return new_symbols, target
    symbol_by_name = {symbol.name: symbol for symbol in symbols}
    mapping = {old.name if isinstance(old, sympy.Symbol) else old: new for old, new in names.items()}
    for old in mapping:
        if old not in symbol_by_name and old != target:
            raise ValueError(f"The model has no column named {old!r}.")
    new_symbols = to_symbols(mapping.get(name, symbol) for name, symbol in symbol_by_name.items())
    return new_symbols, target if target in symbol_by_name else str(mapping.get(target, target))
