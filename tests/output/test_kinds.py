import json
from pathlib import Path

import pytest

from symnagp import Model
from symnagp.output.kinds import SAVED_MODEL, get_format_suffix


@pytest.mark.parametrize(
    ("name", "expected"),
    [("a.CSV", ".csv"), ("a.tsv.GZ", ".tsv.gz"), ("a.v2.gz", ".gz"), ("a.csv.json", ".json"), ("a", "")],
)
def test_format_suffix(name, expected):
    assert get_format_suffix(Path(name)) == expected


@pytest.mark.parametrize(
    "transform",
    [str, lambda text: text[:100], lambda text: json.dumps(json.loads(text), sort_keys=True, indent=2)],
    ids=["unchanged", "truncated", "sorted_keys"],
)
def test_saved_model_is_recognized(tmp_path, transform):
    path = tmp_path / "model.json"
    Model.from_expr("2*x", ["x"]).save(path)
    path.write_text(transform(path.read_text()))
    assert SAVED_MODEL.recognize(path)


@pytest.mark.parametrize(
    "content",
    [b'{"name": "app"}', b'{"models": [{"format": "symnagp model"}]}', b"[" * 100_000, b"\x1f\x8bcorrupt", b"\xff"],
    ids=["other_json", "nested_model", "deeply_nested", "corrupt_gzip", "binary"],
)
def test_other_content_is_not_saved_model(tmp_path, content):
    (tmp_path / "model.json").write_bytes(content)
    assert not SAVED_MODEL.recognize(tmp_path / "model.json")
