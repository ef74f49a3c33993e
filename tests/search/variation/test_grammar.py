import pytest
from tapes import GRAMMAR, parse_tape

from symnagp.expression.operators import OPERATORS
from symnagp.search.primitives import PrimitiveSet
from symnagp.search.variation.grammar import (
    ALLOWED_OPCODES_LENGTH,
    FITTED_POWER,
    NEGATIVE_POWER,
    ROOT,
    uses_allowed_operators,
)
from symnagp.tape.opcodes import OPCODE_COUNT
from symnagp.tape.standard_form import to_standard_form


@pytest.mark.parametrize(
    ("operator_names", "allowed", "rejected"),
    [
        ("+", ["2.5*a + b"], ["a*b", "a**2", "1/a", "exp(a)"]),
        ("+ *", ["a*b**3"], ["a/b", "sqrt(a)", "a**1.7"]),
        ("* / sqrt", ["a/sqrt(b)**3"], ["a**1.7", "1/(a + b)", "a**b"]),
        ("* exp log", ["a**1.7"], ["sin(a)"]),
    ],
)
def test_formula_is_allowed_if_operators_can_express_it(operator_names, allowed, rejected):
    mask = PrimitiveSet.from_operators([OPERATORS[name] for name in operator_names.split()]).allowed_opcodes
    actual = [text for text in allowed + rejected if uses_allowed_operators(to_standard_form(parse_tape(text)), mask)]
    assert actual == allowed


def test_exponent_indices_of_mask_do_not_collide_with_opcodes():
    indices = [*range(OPCODE_COUNT), NEGATIVE_POWER, ROOT, FITTED_POWER]
    assert sorted(indices) == list(range(ALLOWED_OPCODES_LENGTH))
    assert len(GRAMMAR.allowed_opcodes) == ALLOWED_OPCODES_LENGTH
