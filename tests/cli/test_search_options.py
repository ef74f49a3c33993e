from symnagp.cli.search_options import split_operators


def test_split_operators_keeps_definitions_whole():
    assert split_operators("+ -, f(a, b) = max(a, b)**2,sin") == ["+", "-", "f(a, b) = max(a, b)**2", "sin"]
