import numpy as np
import pytest
from model_factories import build_model, draw_features, simulate_objective

from symnagp import DomainWarning


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        pytest.param([1.5, -1, 99, 0], "'y' is -1", id="negative_logarithm_argument"),
        pytest.param([np.nan, 2, 4, 0], "'x' is missing", id="missing_value"),
    ],
)
def test_row_outside_domain_gives_nan_and_warning_names_column(model, row, cause):
    with pytest.warns(DomainWarning, match=f"1 of 2 rows.*{cause}") as records:
        predictions = model.predict([[1.5, 2, 4, 0], row])
    assert np.isnan(predictions).tolist() == [False, True]
    assert "'z'" not in str(records[0].message)


def test_pole_gives_nan_and_warning_names_column_outside_training_range():
    formula = "y/(z - x)"
    model = build_model(formula, simulate_objective(formula, draw_features()))
    with pytest.warns(DomainWarning, match=r"'z' is 1.5 \(the training rows have 4") as records:
        [prediction] = model.predict([1.5, 2, 1.5, 0])
    assert np.isnan(prediction)
    assert "'x'" not in str(records[0].message)
