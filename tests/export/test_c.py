import re

import numpy as np
import pytest
from exporting import (
    assert_matches_predict,
    draw_random_cases,
    draw_rows,
    make_edge_cases,
    make_fitted_case,
    make_gsgp_model,
    make_model,
    make_operator_cases,
    make_special_names_case,
    predict_without_warning,
    require_program,
    run_c_exports,
)

from symnagp import GSGPRegressor, NAGPRegressor

RANGES = np.array([[1.0, 2.0], [1000.0, 1001.0], [0.25, 0.5]])


def export_single_precision(model):
    """Return the single-precision source of `model`, with the lines of its header comment joined."""
    return model.to_c(single=True).replace("\n * ", " ")


@require_program("gcc")
def test_prefixed_exports_link_together_and_match_predict(tmp_path):
    cases = [*make_edge_cases(), *make_operator_cases(), *draw_random_cases(60), make_special_names_case()]
    cases += [make_fitted_case(), make_fitted_case(NAGPRegressor), make_fitted_case(GSGPRegressor)]
    for (model, X), actual in zip(cases, run_c_exports(cases, tmp_path), strict=True):
        assert_matches_predict(actual, model, X)


@require_program("gcc")
def test_large_gsgp_formula_matches_predict(tmp_path):
    model = make_gsgp_model(200)
    X = draw_rows()
    [actual] = run_c_exports([(model, X)], tmp_path, optimization_flag="-O0")
    assert_matches_predict(actual, model, X)


@require_program("gcc")
def test_single_precision_supports_every_operator(tmp_path):
    cases = make_operator_cases()
    for (model, X), actual in zip(cases, run_c_exports(cases, tmp_path, single=True), strict=True):
        np.testing.assert_allclose(actual, predict_without_warning(model, X), rtol=1e-4, atol=1e-6)


@require_program("gcc")
def test_reported_single_precision_error_matches_compiled_code(tmp_path):
    X = np.random.default_rng(1).uniform(*RANGES.T, (2000, 3))
    formulas = ["exp(a)*c", "(b - 1000.1)*a", "b**2 - 1e6 + min(a, c)"]
    cases = [(make_model(formula, ranges=RANGES), X) for formula in formulas]
    for (model, _), actual in zip(cases, run_c_exports(cases, tmp_path, single=True), strict=True):
        reported_error = float(re.search(r"at most (\S+),", export_single_precision(model))[1])
        assert 0.5 < np.abs(actual - model.predict(X)).max() / reported_error < 2


def test_single_precision_error_is_not_measured_without_ranges():
    assert "not measured" in export_single_precision(make_model("a"))


def test_single_precision_overflow_is_reported():
    assert "gives NaN where double does not" in export_single_precision(make_model("exp(a*50)", ranges=RANGES))


def test_single_precision_rejects_constant_outside_float_range():
    with pytest.raises(ValueError, match="1e-50 does not fit"):
        make_model("1e-50*a").to_c(single=True)


def test_source_lists_training_ranges_and_includes_only_math_h():
    source = make_model("a*b", ranges=RANGES).to_c()
    assert re.search(r"row\[1\] +'b' +1000 to 1001\n", source)
    assert re.findall("#include.*", source) == ["#include <math.h>"]
    assert "double predict(const double *row)" in source


def test_prefix_must_be_an_identifier():
    with pytest.raises(ValueError, match="prefix 'my model'"):
        make_model("a").to_c("my model")
