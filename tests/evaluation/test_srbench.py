import re
import runpy

import numpy as np
import pandas as pd
import pytest
import sympy


def test_adapter_has_srbench_layout(examples):
    metadata = (examples / "srbench/algorithms/symnagp/metadata.yml").read_text("utf-8")
    assert set(re.findall(r"^(\w+):", metadata, re.MULTILINE)) == {"name", "authors", "email", "description", "url"}
    method_files = (examples / "srbench/experiment/methods/symnagp").glob("*.*")
    assert {path.name for path in method_files} == {"__init__.py", "regressor.py"}


def test_adapter_formula_text_matches_predictions_of_each_estimator(examples):
    adapter = runpy.run_path(str(examples / "srbench/experiment/methods/symnagp/regressor.py"))
    frame = pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (80, 2)), columns=["gamma", "x0"])
    X = frame.to_numpy()
    y = frame["gamma"] * np.sin(frame["x0"]) + 1
    estimator = adapter["est"].set_params(max_time=None, max_evals=1000).fit(X, y)
    selected_model = estimator.model_

    population = adapter["get_population"](estimator)
    assert adapter["get_best_solution"](estimator).model_ is selected_model
    assert [adapter["complexity"](member) for member in population] == [model.size for model in estimator.front_]
    for member in [estimator, *population]:
        expr = sympy.sympify(adapter["model"](member, frame))
        function = sympy.lambdify(sympy.symbols("gamma x0"), expr)
        assert member.predict(X) == pytest.approx(function(*X.T))
