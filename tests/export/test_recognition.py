import openpyxl
import pytest
from exporting import (
    draw_random_cases,
    make_categorical_model,
    make_model,
    make_operator_cases,
    make_special_names_case,
)

from symnagp import Front
from symnagp.export.recognition import is_exported_file
from symnagp.export.registry import EXPORTERS, ExportOptions


@pytest.fixture(scope="module")
def models():
    cases = [*make_operator_cases(), *draw_random_cases(20), make_special_names_case(), make_categorical_model()]
    return [*(case[0] for case in cases), *map(make_model, ["2.5", "-1e-20", "-a", "2*a", "a + b"])]


@pytest.mark.parametrize("exporter", EXPORTERS.values(), ids=EXPORTERS)
def test_every_export_is_recognized(tmp_path, models, exporter):
    path = tmp_path / "output"
    texts = [exporter.render(model.export_spec, ExportOptions()) for model in models if exporter.render]
    if exporter.render_front:
        texts.append(exporter.render_front(Front(models)))
    contents = [f"{text}\n".encode() for text in texts]
    if exporter.binary:
        contents += [exporter.binary.render(model.export_spec, ExportOptions()) for model in models[-7:]]
    for content in contents:
        path.write_bytes(content)
        assert is_exported_file(path), content


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1,2\n",
        "1\n2\n",
        "1,2,3\n",
        "-1 -2 -3\n",
        "password\n",
        "Call the laboratory (Monday)\n",
        "print(1)\n",
        "/data/run1.csv\n",
        "2024-01-05\n",
        "import os\n",
        "x = 1\n",
        "int main(void) { return 0; }\n",
        '{"name":"app"}',
        "\\section{Results}\n",
        "\\documentclass{article}\n\\begin{document}\nA model exported by symnagp.\n\\end{document}\n",
        "E = m\\, c^{2}\n",
    ],
)
def test_other_text_is_not_export(tmp_path, text):
    (tmp_path / "file").write_text(text)
    assert not is_exported_file(tmp_path / "file")


def test_write_workbook_replaces_export_unless_rows_were_added(tmp_path):
    path = tmp_path / "model.xlsx"
    make_model("a").write_workbook(path)
    make_model("2*b").write_workbook(path)
    workbook = openpyxl.load_workbook(path)
    assert workbook["Model"]["A5"].value == "b"
    workbook["Rows"].append([1, 2, 3])
    workbook.save(path)
    with pytest.raises(ValueError, match="does not contain an exported workbook"):
        make_model("a").write_workbook(path)
    assert openpyxl.load_workbook(path)["Rows"].max_row == 3


def test_write_workbook_rejects_suffix_of_other_format(tmp_path):
    with pytest.raises(ValueError, match="Use the suffix .xlsx"):
        make_model("a").write_workbook(tmp_path / "model.csv")
