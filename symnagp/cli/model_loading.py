"""Loading a saved model, and applying `--size`, `--digits` and `--names` to it."""

from pathlib import Path

from symnagp.cli.renaming import add_indicator_renames, get_feature_names, parse_renames, rename_model
from symnagp.model.model import Model


def load_model(path: Path, size: int | None, digits: int | None, names: str | None = None) -> Model:
    """Load the model at `path`. `size`, `digits` and `names` are the values of the options, or None."""
    model = Model.load(path)
    if size is not None:
        if model.front:
            model = model.front.within(size).with_front(model.front)
        elif model.size > size:
            raise ValueError(
                f"--size {size} is too small: {path} holds one formula, of {model.size:,} nodes, and no front."
            )
    if digits is not None:
        model = model.round(digits)
    return apply_names_option(model, names)


def apply_names_option(model: Model, names: str | None) -> Model:
    """Rename `model` by `names`, the value of `--names`.

    A plain list may name the input columns, those and the target, or only the features that the formula uses.
    """
    if names is None:
        return model
    feature_names = get_feature_names(model)
    input_names = _get_input_names(model)
    all_names = list(dict.fromkeys([*input_names, model.target, *feature_names]))
    used_names = [feature_names[index] for index in model.used_columns]
    renames = parse_renames(names, [all_names, input_names, [*input_names, model.target], used_names])
    return rename_model(model, add_indicator_renames(renames, model.schema))


def _get_input_names(model: Model) -> list[str]:
    """The feature names, with the indicators of each categorical column replaced by the name of that column."""
    names = []
    for index, feature_name in enumerate(get_feature_names(model)):
        indicator = model.schema.get_indicator(index)
        names.append(feature_name if indicator is None else indicator.source)
    return list(dict.fromkeys(names))
