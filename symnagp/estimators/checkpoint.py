"""A checkpoint: a saved model with one more record, from which a search resumes."""

from collections.abc import Hashable
from dataclasses import dataclass
from os import PathLike, fspath
from typing import Any, NamedTuple

import numpy as np

from symnagp.data.label_matching import parse_label
from symnagp.data.schema import FeatureSchema
from symnagp.model.json_field import JsonField
from symnagp.model.model import Model
from symnagp.model.serialization import read_document, save_model
from symnagp.optimize.objective import Objective
from symnagp.tape.accessors import list_variable_references, replace_variables
from symnagp.tape.layout import Tape


class Split(NamedTuple):
    """How `symnagp fit` divided its table. The search has seen no rows but the training rows of this split."""

    table_digest: str
    test_fraction: float  # 0 if no row was held out
    seed: int
    mask_digest: str  # of the held-out rows, which also depend on --group


class SearchRecord(NamedTuple):
    """The defaults describe a saved model without a record, of whose search nothing is known."""

    evaluation_count: int = 0
    rows_digest: str = ""  # of the rows that `fit` was given
    parameters_digest: str = ""
    split: Split | None = None


@dataclass(frozen=True, eq=False)
class Checkpoint:
    name: str  # the quoted path, for messages
    model: Model
    record: SearchRecord

    @classmethod
    def load(cls, path: str | PathLike) -> Checkpoint:
        """Read a checkpoint, or any other saved model."""
        return cls(repr(fspath(path)), Model.load(path), read_document(path, _decode_record))

    def list_tapes(self, objective: Objective, max_size: int) -> list[Tape]:
        """The front's formulas in the features of `objective`. Raise a ValueError if its search cannot keep them."""
        self.model.check_fitted()
        members = list(dict.fromkeys([*(self.model.front or ()), self.model]))
        self._check_objective(objective)
        if (size := max(member.size for member in members)) > max_size:
            raise self._make_error(f"it has a formula of {size:,} nodes, but max_size is {max_size}")
        used_features = sorted({feature for member in members for feature in member.used_columns})
        new_indices = self._match_features(used_features, objective.dataset.schema)
        return [replace_variables(model.tape, new_indices[list_variable_references(model.tape)]) for model in members]

    def _check_objective(self, objective: Objective) -> None:
        model, target = self.model, objective.dataset.target_name
        if model.target != target:
            raise self._make_error(f"its target is {model.target!r}, but this fit's is {target!r}")
        if model.loss.name != objective.loss.name:
            raise self._make_error(f"its loss is {model.loss.name!r}, but this fit's is {objective.loss.name!r}")

    def _match_features(self, used_features: list[int], schema: FeatureSchema) -> np.ndarray:
        """For each of the model's features, its index in `schema`. Only `used_features` are filled in."""
        indices_by_key = {_get_feature_key(schema, index): index for index in range(len(schema.names))}
        new_indices = np.zeros(len(self.model.columns), int)
        for feature in used_features:
            name, key = self.model.columns[feature], _get_feature_key(self.model.schema, feature)
            if key not in indices_by_key:
                raise self._make_error(f"its formulas use {name!r}, which is not an input here")
            new_indices[feature] = indices_by_key[key]
            saved_unit, unit = self.model.schema.get_unit(feature), schema.get_unit(indices_by_key[key])
            if saved_unit.origin != unit.origin:
                raise self._make_error(
                    f"its formulas count {name!r} in {str(saved_unit) or 'numbers'}, "
                    f"but this fit in {str(unit) or 'numbers'}. Keep the table's earliest date, or start a new search"
                )
        return new_indices

    def _make_error(self, cause: str) -> ValueError:
        return ValueError(f"Cannot resume from {self.name}: {cause}.")


def save_checkpoint(model: Model, record: SearchRecord, path: str | PathLike) -> None:
    """Write `model` with its front and `record`. An existing file is replaced atomically."""
    encoded: dict[str, Any] = record._asdict() | {"split": record.split and record.split._asdict()}
    save_model(model, model.front, path, checkpoint=encoded)


def _get_feature_key(schema: FeatureSchema, index: int) -> Hashable:
    """What identifies a feature across tables. An indicator's name does not, since it avoids the other columns'."""
    indicator = schema.get_indicator(index)
    if indicator is None:
        return schema.names[index]
    return indicator.source, indicator.is_text, indicator.label if indicator.is_text else parse_label(indicator.label)


def _decode_record(document: JsonField) -> SearchRecord:
    field = document.get_optional_member("checkpoint")
    if field.value is None:
        return SearchRecord()
    return SearchRecord(
        evaluation_count=_decode_non_negative_integer(field.get_member("evaluation_count")),
        rows_digest=field.get_member("rows_digest").read_string(),
        parameters_digest=field.get_member("parameters_digest").read_string(),
        split=field.get_member("split").read_optional(_decode_split),
    )


def _decode_split(field: JsonField) -> Split:
    test_fraction = field.get_member("test_fraction")
    if not 0 <= test_fraction.read_float() < 1:
        raise test_fraction.make_error("a fraction from 0 to below 1")
    return Split(
        table_digest=field.get_member("table_digest").read_string(),
        test_fraction=test_fraction.read_float(),
        seed=_decode_non_negative_integer(field.get_member("seed")),
        mask_digest=field.get_member("mask_digest").read_string(),
    )


def _decode_non_negative_integer(field: JsonField) -> int:
    if field.read_integer() < 0:
        raise field.make_error("an integer of at least 0")
    return field.value
