"""`SymbolicRegressor(checkpoint=...)`: writing checkpoints, and resuming from them."""

import errno
import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
from search_problems import Y_INEXPRESSIBLE, X, a, b, fit_regressor
from sklearn.base import clone
from sklearn.model_selection import cross_validate

from symnagp import Model, SymbolicRegressor
from symnagp.estimators import checkpointing, symbolic
from symnagp.estimators.checkpoint import Checkpoint
from symnagp.search.config import CheckpointConfig, SearchConfig

FRAME = pd.DataFrame(X, columns=list("abc")).assign(alloy=["steel", "brass", "tin"] * 40)
Y = pd.Series(Y_INEXPRESSIBLE + 3 * (FRAME.alloy == "steel") + 5, name="strength")
fit_briefly = partial(fit_regressor, max_evals=200, max_size=20)
resume_briefly = partial(fit_briefly, max_evals=1, warm_start=True)


class SimulatedCrashError(Exception):
    pass


@pytest.fixture
def path(tmp_path):
    return tmp_path / "search.json"


@pytest.fixture
def configure_checkpoints(monkeypatch):
    """A function that makes fits use CheckpointConfig(**fields), by default with a checkpoint at every report."""

    def set_config(**fields):
        config = CheckpointConfig(**{"interval": 0} | fields)
        monkeypatch.setattr(symbolic, "SearchConfig", partial(SearchConfig, report_interval=0, checkpoint=config))

    return set_config


def fit_until_crash(X, y, crash_evaluations=200, **parameters):
    def raise_error(progress):
        if progress.evaluations >= crash_evaluations:
            raise SimulatedCrashError

    with pytest.raises(SimulatedCrashError):
        fit_briefly(X, y, max_evals=10_000, callback=raise_error, **parameters)


def assert_is_no_worse(front, previous_front):
    assert len(previous_front) > 2
    for model in previous_front:
        assert front.within(model.size).metrics.rmse <= model.metrics.rmse * (1 + 1e-9)


def test_final_front_is_saved(path):
    estimator = fit_briefly(FRAME, Y, checkpoint=str(path))
    model = Model.load(path)
    assert model == estimator.model_
    assert list(model.front) == list(estimator.front_)


def test_checkpoint_is_written_every_30_seconds(path, monkeypatch):
    reports, saved_counts = [], []
    monkeypatch.setattr(symbolic, "start_clock", lambda: lambda: 10.0 * len(reports))
    monkeypatch.setattr(symbolic, "SearchConfig", partial(SearchConfig, report_interval=0))
    monkeypatch.setattr(checkpointing, "save_checkpoint", lambda _, record, __: saved_counts.append(record[0]))
    fit_briefly(FRAME, Y, max_evals=800, checkpoint=path, callback=reports.append)
    assert saved_counts == [400, 700, 800]


def test_checkpoints_do_not_change_result(path, configure_checkpoints):
    expected = fit_briefly(FRAME, Y, max_evals=400)
    configure_checkpoints(max_scored_rows=50)
    actual = fit_briefly(FRAME, Y, max_evals=400, checkpoint=path)
    assert (actual.model_, list(actual.front_)) == (expected.model_, list(expected.front_))


@pytest.mark.filterwarnings("error")
def test_front_does_not_worsen_over_repeated_crashes(path, configure_checkpoints):
    configure_checkpoints()
    fit_until_crash(FRAME, Y, 300, checkpoint=path)
    first = Model.load(path)
    assert np.sqrt(np.mean((first.predict(FRAME) - Y) ** 2)) == pytest.approx(first.metrics.rmse)
    fit_until_crash(FRAME, Y, 100, checkpoint=path, warm_start=True)
    second = Model.load(path)
    estimator = resume_briefly(FRAME, Y, checkpoint=path)
    assert_is_no_worse(second.front, first.front)
    assert_is_no_worse(estimator.front_, second.front)
    assert estimator.n_evals_ == 401


def test_checkpoint_of_tall_table_is_scored_on_sample_and_has_full_ranges(path, configure_checkpoints):
    configure_checkpoints(max_scored_rows=20)
    fit_until_crash(X, Y_INEXPRESSIBLE, checkpoint=path)
    model = Model.load(path)
    assert all(member.metrics.estimated for member in [model, *model.front])
    np.testing.assert_array_equal(model.ranges, np.column_stack([X.min(axis=0), X.max(axis=0)]))


def test_record_size_does_not_depend_on_row_count(path):
    sizes = set()
    for copy_count in 1, 50:
        fit_briefly(np.tile(X, (copy_count, 1)), np.tile(a, copy_count), max_evals=1, checkpoint=path)
        sizes.add(len(json.dumps(json.loads(path.read_text())["checkpoint"])))
    assert len(sizes) == 1


@pytest.mark.filterwarnings("error")
def test_warm_start_in_memory_is_unaffected_by_own_checkpoint(path):
    without, with_checkpoint = (fit_briefly(FRAME, Y, warm_start=True, checkpoint=value) for value in (None, path))
    assert list(with_checkpoint.fit(FRAME, Y).front_) == list(without.fit(FRAME, Y).front_)


def test_existing_checkpoint_is_not_resumed_without_warm_start(path):
    fit_briefly(FRAME, Y, checkpoint=path)
    assert fit_briefly(FRAME, Y, max_evals=1, checkpoint=path).n_evals_ == 1


@pytest.mark.filterwarnings("ignore:The formulas in")
@pytest.mark.parametrize(
    "frame", [FRAME.iloc[:, ::-1], FRAME.assign(alloy_steel=a * b).iloc[:, ::-1]], ids=["reordered", "added_column"]
)
def test_features_are_matched_by_column_and_label(path, frame):
    previous = fit_briefly(FRAME, Y, checkpoint=path)
    assert_is_no_worse(resume_briefly(frame, Y, checkpoint=path).front_, previous.front_)


def test_formula_without_constants_is_resumed_on_other_rows_with_warning(path):
    frame = FRAME[["a", "b", "c"]]
    fit_briefly(frame, a * b, checkpoint=path)
    with pytest.warns(UserWarning, match="not a held-out score"):
        estimator = resume_briefly(frame[["b", "a"]][:60], (a * b)[:60], checkpoint=path)
    assert estimator.model_.size == 3


def test_formulas_are_kept_if_their_operators_are_not_listed(path):
    previous = fit_briefly(FRAME, Y, operators=["+", "*", "sin"], checkpoint=path)
    assert "sin" in str(previous.front_)
    with pytest.warns(UserWarning, match="other operators"):
        assert_is_no_worse(resume_briefly(FRAME, Y, checkpoint=path).front_, previous.front_)


def test_previous_solution_within_tolerance_is_kept(path):
    y = np.exp(a)
    parameters = {"operators": ["+", "*"], "tolerance": 0.3, "checkpoint": path}
    previous = fit_briefly(X, y, **parameters)
    estimator = resume_briefly(X, y, **parameters)
    assert previous.tolerance_met_ and estimator.tolerance_met_
    assert estimator.model_.size <= previous.model_.size


@pytest.mark.filterwarnings("ignore:The formulas in")
@pytest.mark.parametrize(
    ("frame", "y", "parameters", "expected_message"),
    [
        pytest.param(FRAME[["c", "alloy"]], Y, {}, "use 'a', which is not an input", id="missing_column"),
        pytest.param(FRAME.replace("steel", "iron"), Y, {}, "use 'alloy_steel'", id="missing_label"),
        pytest.param(FRAME, Y.rename("cost"), {}, "target is 'strength', but this fit's is 'cost'", id="target"),
        pytest.param(FRAME, Y, {"loss": "relative"}, "loss is 'squared', but this fit's is 'relative'", id="loss"),
        pytest.param(FRAME, Y, {"max_size": 3}, "but max_size is 3", id="max_size"),
    ],
)
def test_incompatible_checkpoint_is_refused_and_kept(path, frame, y, parameters, expected_message):
    fit_briefly(FRAME, Y, checkpoint=path)
    content = path.read_bytes()
    with pytest.raises(ValueError, match=f"Cannot resume from .*{expected_message}"):
        resume_briefly(frame, y, checkpoint=path, **parameters)
    assert path.read_bytes() == content


def test_cross_validation_does_not_leak_through_shared_checkpoint(path):
    estimator = SymbolicRegressor(max_evals=100, max_size=20, warm_start=True)
    expected_scores = cross_validate(estimator, FRAME, Y, cv=2)["test_score"]
    estimator.set_params(checkpoint=path).fit(FRAME, Y)
    content = path.read_bytes()
    with pytest.warns(UserWarning, match="neither resumes"):
        np.testing.assert_array_equal(cross_validate(estimator, FRAME, Y, cv=2)["test_score"], expected_scores)
    assert path.read_bytes() == content
    assert clone(estimator).fit(FRAME, Y).n_evals_ == 200  # on the same rows, a clone resumes


def test_failed_write_warns_once_and_does_not_end_search(path, configure_checkpoints, monkeypatch):
    def raise_disk_full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    configure_checkpoints()
    monkeypatch.setattr(checkpointing, "save_checkpoint", raise_disk_full)
    with pytest.warns(UserWarning, match="could not be written.*No space left") as records:
        assert fit_briefly(FRAME, Y, checkpoint=path).n_evals_ == 200
    assert len(records) == 1


@pytest.mark.parametrize(
    ("value", "expected_message"),
    [("absent/m.json", "No such file"), (".", "regular file"), ("table.csv", "for a saved model"), (3, "be a path")],
)
def test_invalid_path_is_refused_before_search(tmp_path, monkeypatch, value, expected_message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table.csv").write_text("x,y\n1,2\n")
    reports = []
    with pytest.raises(ValueError, match=expected_message):
        fit_briefly(FRAME, Y, checkpoint=value, callback=reports.append)
    assert reports == []
    assert (tmp_path / "table.csv").read_text() == "x,y\n1,2\n"


@pytest.mark.parametrize(
    ("key", "value"), [("evaluation_count", -1), ("rows_digest", None), ("split", {"test_fraction": 2})]
)
def test_corrupt_record_names_its_field(path, key, value):
    fit_briefly(FRAME, Y, max_evals=1, checkpoint=path)
    document = json.loads(path.read_text())
    document["checkpoint"][key] = value
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match=f"checkpoint.{key}"):
        Checkpoint.load(path)


@pytest.mark.filterwarnings("ignore:The formulas in")
def test_resume_refuses_dates_with_another_origin(path):
    frame = pd.DataFrame({"day": pd.date_range("2025-01-01", periods=30)})
    y = 2.5 * np.arange(30)
    fit_briefly(frame, y, checkpoint=path)
    with pytest.raises(ValueError, match="'day' in days since 2025-01-01, but this fit in days since 2025-01-02"):
        resume_briefly(frame[1:], y[1:], checkpoint=path)


def test_clone_does_not_replace_checkpoint_of_other_rows(path):
    estimator = fit_briefly(FRAME, Y, checkpoint=path)
    content = path.read_bytes()
    with pytest.warns(UserWarning, match="neither resumes from it nor replaces it"):
        cross_validate(estimator, FRAME, Y, cv=2)
    assert path.read_bytes() == content
