import pytest
from reference import SYMBOLS

from symnagp.expression.conversion import to_expr
from symnagp.tape import opcodes as op
from symnagp.tape.accessors import make_tape

UNKNOWN_OPCODE = 999


@pytest.mark.parametrize(
    "nodes",
    [[(UNKNOWN_OPCODE, 1, 0.0)], [(op.VARIABLE, 1, 0.0), (UNKNOWN_OPCODE, 2, 0.0)]],
    ids=["leaf", "operator"],
)
def test_unknown_opcode_raises_error_with_its_value(nodes):
    with pytest.raises(ValueError, match=f"Unknown opcode {UNKNOWN_OPCODE}"):
        to_expr(make_tape(nodes), SYMBOLS)
