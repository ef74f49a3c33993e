import tracemalloc
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from exporting import (
    SPECIAL_NAMES,
    assert_matches_predict,
    draw_random_cases,
    draw_rows,
    make_categorical_model,
    make_edge_cases,
    make_fitted_case,
    make_gsgp_model,
    make_model,
    make_operator_cases,
    make_special_names_case,
    run_python_exports,
)

from symnagp import GSGPRegressor, NAGPRegressor


def load_exported_module(model):
    namespace = {}
    exec(model.to_python(), namespace)
    return SimpleNamespace(**namespace)


def test_module_matches_predict_without_symnagp(tmp_path):
    deep_model = make_model("sin(1 + " * 45 + "a" + ")" * 45)
    large_model = make_gsgp_model(600)
    assert large_model.size > 60_000
    cases = [make_fitted_case(), make_fitted_case(NAGPRegressor), make_fitted_case(GSGPRegressor)]
    cases += [*make_edge_cases(), *make_operator_cases(), *draw_random_cases(100), make_special_names_case()]
    cases += [(deep_model, draw_rows()), (large_model, draw_rows())]
    for (model, X), actual in zip(cases, run_python_exports(cases, tmp_path), strict=True):
        assert_matches_predict(actual, model, X)


def test_frame_columns_are_matched_by_training_names():
    model, X = make_special_names_case()
    frame = pd.DataFrame(X, columns=SPECIAL_NAMES).iloc[:, ::-1].assign(other="text")
    module = load_exported_module(model.rename([f"v{index}" for index in range(len(SPECIAL_NAMES))]))
    assert_matches_predict(module.predict(frame), model, X)
    with pytest.raises(ValueError, match="no column 'flow rate'"):
        module.predict(frame.drop(columns="flow rate"))


def test_frame_is_read_by_position_if_frame_or_model_has_no_names():
    frame = pd.DataFrame([[5, 3]])
    assert load_exported_module(make_model("a - b", "ab")).predict(frame) == [2]
    module = load_exported_module(make_model("x0 - x1", ["x0", "x1"]))
    assert module.predict(frame.set_axis(["p", "q"], axis=1)) == [2]


def test_indicators_are_encoded_from_source_column():
    model, frame, X = make_categorical_model()
    module = load_exported_module(model)
    with pytest.warns(UserWarning, match="'origin' has 'Japan', which no training row had"):
        assert_matches_predict(module.predict(frame), model, X)
    assert_matches_predict(module.predict(X), model, X)
    assert np.isnan(module.predict(frame.assign(origin=None))).all()
    with pytest.raises(ValueError, match="no column 'origin'"):
        module.predict(frame[["weight"]])


def test_formula_takes_used_columns_by_name_without_integer_overflow():
    module = load_exported_module(make_model("`flow rate`**3*`rate %`", ["flow rate", "unused", "rate %"]))
    assert module.formula(flow_rate=np.int64(10**7), rate_percent=2) == 2e21
    with pytest.raises(ValueError, match="3 columns"):
        module.predict(np.ones((4, 2)))


def test_common_subexpression_is_computed_once():
    assert make_model("exp(a*b)/(1 + exp(a*b))").to_python().count("np.exp") == 1


def test_large_formula_frees_temporaries():
    module = load_exported_module(make_gsgp_model(150))
    X = draw_rows(5000)
    tracemalloc.start()
    module.predict(X)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 300 * X[:, 0].nbytes
