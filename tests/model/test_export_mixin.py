def test_notebook_representation_is_latex_equation(model):
    equation = model._repr_latex_()
    assert model.latex() in equation
    assert "out" in equation
