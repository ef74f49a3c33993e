import pytest
from exporting import make_model

from symnagp.export.latex import to_latex
from symnagp.export.sympy_text import to_sympy


def test_unfitted_constants_print_as_symbols():
    spec = make_model("k*a**n").export_spec
    assert to_sympy(spec) == "a**n*k"
    assert to_latex(spec) == r"a^{n}\, k"


def test_unfitted_constants_cannot_be_exported_as_code():
    model = make_model("k*a**n")
    for export in (model.to_python, model.to_c, model.to_excel):
        with pytest.raises(ValueError, match="'k'.* refit"):
            export()
