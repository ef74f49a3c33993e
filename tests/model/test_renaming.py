import numpy as np
import pandas as pd
import pytest

from symnagp import Front


def test_rename_preserves_predictions_and_metrics(model, dataset):
    renamed = model.with_front(Front([model])).rename({"x": "flow rate", "out": "T"})
    assert renamed.target == "T"
    assert renamed.columns == ("x", "y", "z", "n")
    assert renamed.metrics == model.metrics
    assert "`flow rate`" in str(renamed)
    assert str(renamed.front[0]) == str(renamed)
    for columns in (["x", "y", "z", "n"], ["flow rate", "y", "z", "n"]):
        assert np.array_equal(renamed.predict(pd.DataFrame(dataset.X, columns=columns)), model.predict(dataset.X))


@pytest.mark.parametrize(
    ("names", "message"),
    [
        pytest.param(["a"], "4 names", id="wrong_length"),
        pytest.param({"q": "a"}, "'q'", id="unknown_column"),
        pytest.param({"x": "y"}, "More than one", id="duplicate_name"),
    ],
)
def test_rename_rejects_invalid_names(model, names, message):
    with pytest.raises(ValueError, match=message):
        model.rename(names)
