"""SymPy trees: the operator table, conversion to and from tapes, the parser and the simplifier."""
