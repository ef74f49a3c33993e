import json
import os
from functools import reduce
from operator import getitem
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from model_factories import ROW_COUNT, build_model, draw_features, simulate_objective
from reference import SYMBOLS, draw_formula

from symnagp import Front, Model
from symnagp.data.labels import Indicator
from symnagp.model import serialization
from symnagp.model.model import fit_formula
from symnagp.tape import complexity

VERSION_2_PATH = Path(__file__).with_name("version_2.json")
OLD_CONTENT = '{"format": "symnagp model"}'
REPLACEMENT_VALUES = [None, True, -1, 0, 1.5, 10**400, "", "x", [], [[]], {}, {"a": 1}]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    """A model file's path. It is module-scoped because hypothesis rejects function-scoped fixtures."""
    return tmp_path_factory.mktemp("saved") / "model.json"


def read_document():
    return json.loads(VERSION_2_PATH.read_text())


def write_modified_document(path, keys, value):
    """Write the version 2 document to `path`, with `value` at the location that the sequence `keys` selects."""
    document = read_document()
    reduce(getitem, keys[:-1], document)[keys[-1]] = value
    path.write_text(json.dumps(document))


def assert_load_error(path, message):
    with pytest.raises(ValueError) as error:
        Model.load(path)
    assert str(error.value).startswith(repr(str(path)))
    assert message in str(error.value)


@st.composite
def draw_keys(draw):
    """Draw the sequence of keys that selects a random value of the version 2 document."""
    keys = []
    value = read_document()
    while True:
        keys.append(draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value)))))
        value = value[keys[-1]]
        has_children = isinstance(value, dict | list) and len(value) > 0
        if not has_children or draw(st.integers(0, 4)) == 0:
            return keys


def test_version_2_file_loads():
    model = Model.load(VERSION_2_PATH)
    assert [member.size for member in model.front] == [1, model.size]
    assert (str(model.schema.units["x"]), str(model.schema.target_unit)) == ("%", "kW")
    frame = pd.DataFrame({"x": [2.0], "day": ["2025-01-04"], "dose": [1.0]})
    assert model.predict(frame) == pytest.approx([2.5 * 2 + 0.5 * 3 + 4])


def test_version_2_file_is_saved_unchanged(path):
    Model.load(VERSION_2_PATH).save(path)
    assert path.read_text() == VERSION_2_PATH.read_text()


@given(seed=st.integers(0, 10**6))
def test_random_formula_round_trips_exactly(path, seed):
    model = Model.from_expr(draw_formula(np.random.default_rng(seed), 4), SYMBOLS)
    model.save(path)
    assert Model.load(path) == model


def test_all_model_attributes_round_trip(path):
    options = {"sigma": np.full(ROW_COUNT, 0.1), "loss": "relative", "indicators": {"n": Indicator("soil", "clay")}}
    objective = simulate_objective("2.345*x/y", draw_features(), noise=0.1, **options)
    front = Front([build_model("2.3", objective), fit_formula("a*b*x/y", objective)])
    model = front[1].with_front(front).rename({"x": 'a "b"\n\ud800'})
    model.save(path)
    loaded = Model.load(path)
    for name in ("target", "columns", "symbols", "schema", "loss", "proved_finite", "scores", "constants"):
        assert getattr(loaded, name) == getattr(model, name)
    assert np.array_equal(loaded.ranges, model.ranges)
    assert str(loaded.front) == str(model.front)
    assert loaded.round(2).metrics == model.round(2).metrics
    assert loaded.refit(objective.dataset.X, 2 * objective.dataset.y).constants.names == ("a", "b")


def test_unfitted_model_round_trips(path):
    Model.from_expr("a*x", ["x"]).save(path)
    assert str(Model.load(path).refit([1.0, 2.0], [3.0, 6.0])) == "3*x"


def test_failed_save_preserves_existing_file(tmp_path, monkeypatch):
    (tmp_path / "model.json").write_text(OLD_CONTENT)
    monkeypatch.setattr(os, "fsync", Mock(side_effect=OSError("No space left on device")))
    with pytest.raises(OSError, match="No space"):
        Model.load(VERSION_2_PATH).save(tmp_path / "model.json")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("model.json", OLD_CONTENT)]


@pytest.mark.parametrize(
    "content",
    [b"", b"\x80\x04pickle", b"[" * 100_000, b"[1]", VERSION_2_PATH.read_bytes()[:500]],
    ids=["empty", "pickle", "deeply_nested", "other_json", "truncated"],
)
def test_load_rejects_file_that_is_not_model(path, content):
    path.write_bytes(content)
    assert_load_error(path, "not a saved")


def test_load_rejects_newer_format_version(path):
    write_modified_document(path, ["version"], 3)
    assert_load_error(path, "has format version 3, which needs a newer symnagp")


@pytest.mark.parametrize(
    "keys", [["link"], ["model", "noise"], ["front", 0, "covariance"], ["indicators", "dose_1", "group"]]
)
def test_load_rejects_key_of_later_release(path, keys):
    write_modified_document(path, keys, "log")
    assert_load_error(path, f"has the unknown key {keys[-1]!r}")


@pytest.mark.parametrize(
    ("keys", "value", "json_path", "expected"),
    [
        (["version"], "1", "version", "an integer"),
        (["version"], 0, "version", "a version from 1 to 2"),
        (["target"], 7, "target", "a string"),
        (["names"], ["x", "x", "z", "n"], "names", "one distinct name for each column"),
        (["columns", 2], None, "columns[2]", "a string"),
        (["indicators", "q"], {}, "indicators['q']", "a feature that is listed in columns"),
        (["indicators", "dose_1", "frequency"], 2, "indicators['dose_1'].frequency", "a number from 0 to 1"),
        (["units", "day", "origin"], "May", "units['day'].origin", "an ISO 8601 date"),
        (["ranges"], [[0, 1]], "ranges", "a list of 4"),
        (["ranges", 3, 1], "high", "ranges[3][1]", "a number"),
        (["model", "proved_finite"], 1, "model.proved_finite", "true or false"),
        (["model", "digits"], 18, "model.digits", "a number of digits from 1 to 17"),
        (["model", "constants", "freedom"], 1.5, "model.constants.freedom", "an integer"),
        (["model", "rounded", "2", "rmse"], [], "model.rounded['2'].rmse", "a number"),
        (["front", 1, "formula", 3], ["*"], "front[1].formula[3]", "a [token, argument] pair"),
    ],
)
def test_load_error_names_json_path_and_value(path, keys, value, json_path, expected):
    write_modified_document(path, keys, value)
    assert_load_error(path, f" {json_path}: expected {expected}, got {value!r}.")


def test_load_error_names_missing_key(path):
    document = read_document()
    del document["front"][0]["metrics"]["mae"]
    path.write_text(json.dumps(document))
    assert_load_error(path, "front[0].metrics.mae: the key is missing.")


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        pytest.param([["column", 4]], "a column index from 0 to 3", id="index_too_large"),
        pytest.param([["column", -1]], "a column index from 0 to 3", id="negative_index"),
        pytest.param([["column", 0], ["+", 2]], "a valid number of operands after 1 subtrees", id="missing_operand"),
        pytest.param([["column", 0], ["__import__('os')", 1]], "a known operator", id="unknown_operator"),
        pytest.param([["constant", float("nan")]], "a finite number", id="nan_constant"),
    ],
)
def test_load_error_names_invalid_formula_node(path, formula, expected):
    write_modified_document(path, ["model", "formula"], formula)
    assert_load_error(path, f"model.formula[{len(formula) - 1}]: expected {expected}, got {formula[-1]!r}.")


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        pytest.param([["column", 0], ["column", 0]], "model.formula: expected one tree, got 2", id="two_trees"),
        pytest.param([["column", 0]] + [["sin", 1]] * 10_000, "nested more than 100", id="too_deep"),
    ],
)
def test_load_rejects_invalid_tree(path, formula, message):
    write_modified_document(path, ["model", "formula"], formula)
    assert_load_error(path, message)


def test_load_rejects_formula_above_node_limit(monkeypatch):
    monkeypatch.setattr(complexity, "MAX_NODES", 3)
    assert_load_error(VERSION_2_PATH, "more than 3 nodes")


def test_load_and_save_reject_file_above_size_limit(path, monkeypatch):
    model = Model.load(VERSION_2_PATH)
    monkeypatch.setattr(serialization, "MAX_MODEL_BYTES", 100)
    assert_load_error(VERSION_2_PATH, "limit for a saved model")
    with pytest.raises(ValueError, match="limit for a saved model"):
        model.save(path)


@settings(max_examples=300)
@given(keys=draw_keys(), value=st.sampled_from(REPLACEMENT_VALUES))
def test_corrupt_file_is_rejected_or_loads_as_usable_model(path, keys, value):
    write_modified_document(path, keys, value)
    try:
        model = Model.load(path)
    except ValueError as error:
        assert path.name in str(error)
    else:
        assert repr(model)
        assert repr(model.constants)
        assert repr(model.front)
        assert model.round(2).to_python()
