"""Renaming columns: the `--names` option, and the abbreviations of long names in terminal output."""

from collections import Counter
from collections.abc import Mapping, Sequence

import sympy

from symnagp.data.schema import FeatureSchema
from symnagp.expression.conversion import to_expr, to_tape
from symnagp.expression.nodes import make_symbols
from symnagp.io.naming import abbreviate_names, find_column, format_names
from symnagp.model.model import Model


def parse_renames(text: str, name_lists: Sequence[Sequence[str]]) -> dict[str, str]:
    """Parse `text`, the value of `--names`, into a mapping from old names to new names.

    `text` has either `old=new` pairs, whose old names are in `name_lists[0]`, or a plain list of new names, which
    applies to the first of `name_lists` that has the same length.
    """
    items = [item.strip() for item in text.split(",")]
    all_names = name_lists[0]
    if all("=" in item for item in items):
        pairs = (item.rsplit("=", 1) for item in items)
        renames = {find_column(old_name, all_names): new_name.strip() for old_name, new_name in pairs}
    else:
        renames = _match_by_position(items, name_lists)
    new_names = [renames.get(name, name) for name in all_names]
    if not all(new_names) or len(set(new_names)) < len(new_names):
        raise ValueError(f"--names {text!r} must leave every column with a unique, non-empty name.")
    return renames


def _match_by_position(new_names: Sequence[str], name_lists: Sequence[Sequence[str]]) -> dict[str, str]:
    for old_names in name_lists:
        if len(old_names) == len(new_names):
            return dict(zip(old_names, new_names, strict=True))
    expected = format_names(name_lists[-1])
    raise ValueError(f"--names has {len(new_names)} names. Give one for each of {expected}, or pairs such as old=new.")


def add_indicator_renames(renames: Mapping[str, str], schema: FeatureSchema) -> dict[str, str]:
    """`renames`, extended to the indicators of each categorical column in it. An explicit entry takes precedence."""
    indicator_renames = {
        name: f"{renames[indicator.source]}_{indicator.label}"
        for name, indicator in schema.indicators.items()
        if indicator.source in renames
    }
    all_renames = {**indicator_renames, **renames}
    name, count = Counter(all_renames.get(name, name) for name in schema.names).most_common(1)[0]
    if count > 1:
        raise ValueError(f"--names gives more than one input the name {name!r}.")
    return all_renames


def get_feature_names(model: Model) -> list[str]:
    """The names of the features after any renaming. `model.columns` has the original names."""
    return [symbol.name for symbol in model.symbols]


def rename_model(model: Model, renames: Mapping[str, str]) -> Model:
    """`model` with `renames` applied. Entries for names that the model does not have are ignored."""
    model_names = {*get_feature_names(model), model.target}
    changes = {old: new for old, new in renames.items() if old in model_names and old != new}
    return model.rename(changes) if changes else model


def abbreviate_model_names(model: Model) -> Model:
    names = [*get_feature_names(model), model.target]
    return rename_model(model, dict(zip(names, abbreviate_names(names), strict=True)))


def rename_symbols(expr: sympy.Expr, renames: Mapping[str, str]) -> sympy.Expr:
    """`expr` with `renames` applied to its symbols. Unlike SymPy's `subs`, this leaves the tree unevaluated."""
    symbols = list(expr.free_symbols)
    new_symbols = make_symbols([renames.get(symbol.name, symbol.name) for symbol in symbols])
    return to_expr(to_tape(expr, symbols), new_symbols)


def format_legend(name_pairs: Sequence[tuple[str, str]]) -> list[str]:
    """An aligned line for each (short name, full name) in `name_pairs` whose two names differ."""
    entries = [(short_name, full_name) for short_name, full_name in name_pairs if short_name != full_name]
    width = max((len(short_name) for short_name, _ in entries), default=0)
    return [f"  {short_name:<{width}}  {full_name}" for short_name, full_name in entries]
