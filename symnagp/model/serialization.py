"""Saved models: versioned JSON that holds only names and numbers.

A reader refuses a key that it does not know, so an optional key can be added without a new version: a model that needs
it is never read as one that does not.
"""

import json
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from symnagp.expression.nodes import make_symbols
from symnagp.model.constants import Constants
from symnagp.model.formula_codec import decode_tape, encode_tape
from symnagp.model.json_field import JsonField, UnknownKeyError
from symnagp.model.metrics import Metrics
from symnagp.model.migrations import MIGRATIONS
from symnagp.model.rounding import MAX_DIGITS, Scores
from symnagp.model.schema_codec import decode_schema, encode_schema
from symnagp.model.state import ModelState
from symnagp.optimize.losses import get_loss
from symnagp.optimize.parametric import ParametricExpression
from symnagp.output.atomic import write_output
from symnagp.output.kinds import MAX_MODEL_BYTES, MODEL_FORMAT, SAVED_MODEL
from symnagp.tape.accessors import get_constant_values

VERSION = 2

_SIZE_LIMIT_TEXT = f"{MAX_MODEL_BYTES >> 20} MB, which is symnagp's limit for a saved model"
_DOCUMENT_KEYS = (
    *("format", "version", "target", "names", "columns", "indicators", "units", "target_unit"),
    *("ranges", "loss", "model", "front", "checkpoint"),
)
_MEMBER_KEYS = ("formula", "form", "proved_finite", "constants", "digits", "metrics", "rounded")


def save_model(
    model: ModelState, front: Sequence[ModelState] | None, path: str | PathLike, checkpoint: dict | None = None
) -> None:
    """Write the document. `checkpoint` is the JSON record from which a search resumes."""
    document = {
        "format": MODEL_FORMAT,
        "version": VERSION,
        "target": model.target,
        "names": [symbol.name for symbol in model.symbols],
        **encode_schema(model.schema),
        "ranges": None if model.ranges is None else model.ranges.tolist(),
        "loss": model.loss.name,
        "model": _encode_member(model),
        "front": None if front is None else [_encode_member(member) for member in front],
    }
    if checkpoint is not None:
        document["checkpoint"] = checkpoint
    lines = (f'"{key}": {json.dumps(value, allow_nan=False, separators=(",", ":"))}' for key, value in document.items())
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    if len(text) > MAX_MODEL_BYTES:
        raise ValueError(f"The model needs more than {_SIZE_LIMIT_TEXT}.")
    write_output(path, SAVED_MODEL, text.encode())


def _encode_member(model: ModelState) -> dict[str, Any]:
    """The part of a model that differs between the members of a front."""
    constants, scores = model.estimates, model.scores
    return {
        "formula": encode_tape(model.tape),
        "form": None if model.parametric is None else encode_tape(model.parametric.tape),
        "proved_finite": model.proved_finite,
        "constants": {
            "names": constants.names,
            "values": list(map(_encode_number, constants.values)),
            "errors": list(map(_encode_number, constants.standard_errors)),
            "freedom": constants.degrees_of_freedom,
            "digits": constants.digits,
        },
        "digits": scores.digits,
        "metrics": None if scores.metrics is None else _encode_metrics(scores.metrics),
        "rounded": {digits: _encode_metrics(metrics) for digits, metrics in scores.metrics_by_digits.items()},
    }


def _encode_metrics(metrics: Metrics) -> dict[str, Any]:
    return {name: _encode_number(value) for name, value in vars(metrics).items() if value is not None}


def _encode_number(value: float) -> float | str:
    """JSON has no literal for NaN or infinity, so they are strings."""
    return value if math.isfinite(value) else str(value)


def load_model[M: ModelState](path: str | PathLike, model_class: type[M]) -> tuple[M, tuple[M, ...] | None]:
    """The saved model, and the members of its front if it has one."""
    return read_document(path, partial(_decode_document, model_class=model_class))


def read_document[T](path: str | PathLike, decode: Callable[[JsonField], T]) -> T:
    """The result of `decode` for the saved model at `path`. Every ValueError names the file."""
    with Path(path).open("rb") as file:
        content = file.read(MAX_MODEL_BYTES + 1)
    name = repr(os.fspath(path))
    if len(content) > MAX_MODEL_BYTES:
        raise ValueError(f"{name} is larger than {_SIZE_LIMIT_TEXT}.")
    try:
        document = json.loads(content)
    except ValueError, RecursionError:
        raise ValueError(f"{name} is corrupt or is not a saved model: it is not valid JSON.") from None
    if not isinstance(document, dict) or document.get("format") != MODEL_FORMAT:
        raise ValueError(f"{name} is not a saved symnagp model.")
    version = document.get("version")
    if type(version) is int and version > VERSION:
        raise ValueError(f"{name} has format version {version}, which needs a newer symnagp: this reads {VERSION}.")
    try:
        return decode(_migrate_document(JsonField(document)))
    except UnknownKeyError as error:
        raise ValueError(f"{name} has the unknown key {error}, which needs a newer symnagp.") from None
    except ValueError as error:
        raise ValueError(f"{name} is corrupt or exceeds a limit. {error}") from None


def _migrate_document(document: JsonField) -> JsonField:
    """`document` in the current format version."""
    version = document.get_member("version")
    if version.read_integer() < 1:
        raise version.make_error(f"a version from 1 to {VERSION}")
    for old_version in range(version.value, VERSION):
        document = MIGRATIONS[old_version](document)
    return document


def _decode_document[M: ModelState](document: JsonField, model_class: type[M]) -> tuple[M, tuple[M, ...] | None]:
    document.check_keys(_DOCUMENT_KEYS)
    names = document.get_member("names").read_list(JsonField.read_string)
    if not 0 < len(set(names)) == len(names):
        raise document.get_member("names").make_error("one distinct name for each column")
    shared_fields = {
        "symbols": make_symbols(names),
        "schema": decode_schema(document, len(names)),
        "target": document.get_member("target").read_string(),
        "ranges": document.get_member("ranges").read_optional(partial(_decode_ranges, feature_count=len(names))),
        "loss": get_loss(document.get_member("loss").read_string()[:100]),
    }

    def decode_model(member: JsonField) -> M:
        return model_class(**shared_fields, **_decode_member(member, len(names)))  # type: ignore[arg-type]

    model = decode_model(document.get_member("model"))
    return model, document.get_member("front").read_optional(lambda front: front.read_list(decode_model))


def _decode_ranges(field: JsonField, feature_count: int) -> np.ndarray:
    ranges = np.array(field.read_list(lambda pair: pair.read_list(JsonField.read_float, length=2), feature_count))
    if not np.isfinite(ranges).all():
        raise field.make_error("finite numbers")
    return ranges


def _decode_member(member: JsonField, feature_count: int) -> dict[str, Any]:
    """The fields of ModelState that `_encode_member` wrote."""
    member.check_keys(_MEMBER_KEYS)
    constants = _decode_constants(member.get_member("constants"))
    parametric = member.get_member("form").read_optional(
        lambda form: _decode_parametric(form, feature_count, constants)
    )
    is_unfitted = parametric is not None and any(map(math.isnan, constants.values))
    variable_count = feature_count + len(constants) if is_unfitted else feature_count
    tape = decode_tape(member.get_member("formula"), variable_count)
    constant_count = len(get_constant_values(tape))
    if parametric is None and constant_count != len(constants):
        raise member.get_member("constants").get_member("names").make_error(f"{constant_count} names")
    return {
        "tape": tape,
        "proved_finite": member.get_member("proved_finite").read_boolean(),
        "estimates": constants,
        "scores": _decode_scores(member),
        "parametric": parametric,
    }


def _decode_parametric(field: JsonField, feature_count: int, constants: Constants) -> ParametricExpression:
    parametric = ParametricExpression(
        decode_tape(field, feature_count + len(constants)), feature_count, constants.names
    )
    if len(parametric.representatives) != len(constants):
        raise field.make_error(f"a formula that uses all {len(constants)} constants")
    return parametric


def _decode_constants(field: JsonField) -> Constants:
    names = field.get_member("names").read_list(JsonField.read_string)
    degrees_of_freedom = field.get_member("freedom")
    if abs(degrees_of_freedom.read_integer()) > 2**53:
        raise degrees_of_freedom.make_error("a possible number of degrees of freedom")
    return Constants(
        names=names,
        values=field.get_member("values").read_list(JsonField.read_float, len(names)),
        standard_errors=field.get_member("errors").read_list(JsonField.read_float, len(names)),
        degrees_of_freedom=degrees_of_freedom.value,
        digits=field.get_member("digits").read_optional(_decode_digits),
    )


def _decode_scores(member: JsonField) -> Scores:
    metrics_by_digits = {}
    for key, field in member.get_member("rounded").read_members().items():
        digits = _decode_digits(JsonField(int(key) if key.isdecimal() else key, field.path))
        metrics_by_digits[digits] = _decode_metrics(field)
    metrics = member.get_member("metrics").read_optional(_decode_metrics)
    return Scores(metrics, member.get_member("digits").read_optional(_decode_digits), metrics_by_digits)


def _decode_metrics(field: JsonField) -> Metrics:
    estimated = field.get_member("estimated").read_boolean()
    values = {}
    for metric in fields(Metrics):
        is_omitted = metric.default is None and metric.name not in field.value
        if metric.name != "estimated" and not is_omitted:
            values[metric.name] = field.get_member(metric.name).read_float()
    return Metrics(**values, estimated=estimated)


def _decode_digits(field: JsonField) -> int:
    if not 1 <= field.read_integer() <= MAX_DIGITS:
        raise field.make_error(f"a number of digits from 1 to {MAX_DIGITS}")
    return field.value
