"""The JSON files beside this module were saved by the release that wrote their format version."""

import json
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from symnagp import Model, UnseenLabelWarning

NUMERIC_PATH = Path(__file__).with_name("version_1.json")
# 1, plus 10 if dose is 1.0, 100 if wet, 1,000 on the second day, and 10,000 if version is "1.10".
LABELS_PATH = Path(__file__).with_name("version_1_labels.json")


def test_version_1_file_loads():
    model = Model.load(NUMERIC_PATH)
    assert model.target == "out"
    assert str(model) == "2.5*x*log(y) + 0.4/z"
    assert [member.size for member in model.front] == [1, model.size]
    assert model.predict([1.0, 2.0, 4.0, 0.0]) == pytest.approx([2.5 * np.log(2) + 0.1], rel=1e-2)


def test_version_1_file_is_saved_with_all_its_content(tmp_path):
    Model.load(NUMERIC_PATH).save(tmp_path / "model.json")
    expected = json.loads(NUMERIC_PATH.read_text()) | {"version": 2, "units": {}, "target_unit": None}
    assert json.loads((tmp_path / "model.json").read_text()) == expected


def test_version_1_labels_match_by_value_unless_two_share_one():
    days = [date(2021, 1, 1), date(2021, 1, 2)]
    frame = pd.DataFrame({"dose": [1, 2], "wet": ["FALSE", "TRUE"], "day": days, "version": ["1.10", "1.1"]})
    assert Model.load(LABELS_PATH).predict(frame) == pytest.approx([10011, 1101])


def test_version_1_labels_that_occurred_have_equal_frequencies():
    frame = pd.DataFrame({"dose": [4.0], "wet": False, "day": "2021-01-01", "version": "1.1"})
    with pytest.warns(UnseenLabelWarning, match="'dose' has '4.0'"):
        assert Model.load(LABELS_PATH).predict(frame) == pytest.approx([1 + 10 / 3])


@pytest.mark.parametrize("change", [{"indicators": {"x": ["a"]}}, {"indicators": 1}, {"ranges": 1}, {"columns": [[]]}])
def test_corrupt_version_1_file_is_rejected(tmp_path, change):
    (tmp_path / "model.json").write_text(json.dumps(json.loads(NUMERIC_PATH.read_text()) | change))
    with pytest.raises(ValueError, match=f"is corrupt.* {next(iter(change))}"):
        Model.load(tmp_path / "model.json")
