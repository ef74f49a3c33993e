from itertools import product

import pytest
from tapes import wrap_helper

from symnagp.expression.operators import ALL_OPERATORS
from symnagp.tape import opcodes
from symnagp.tape.accessors import make_tape
from symnagp.tape.layout import hash_structure
from symnagp.tape.opcodes import CONSTANT, OPCODE_COUNT

ARITIES = dict(enumerate(opcodes.ARITIES))


def test_operator_table_has_row_for_every_operator_opcode():
    expected = {(opcode, arity) for opcode, arity in ARITIES.items() if arity > 0}
    assert {(operator.opcode, operator.arity) for operator in ALL_OPERATORS} == expected


@pytest.mark.parametrize(("predicate", "arity"), [(opcodes.is_leaf, 0), (opcodes.is_unary, 1)], ids=["leaf", "unary"])
def test_predicate_matches_registered_arity(predicate, arity):
    for opcode in range(OPCODE_COUNT):
        assert wrap_helper(predicate)(opcode) == (ARITIES[opcode] == arity), opcode


def test_opcodes_fit_in_64_bit_mask():
    assert OPCODE_COUNT <= opcodes.MAX_OPCODE_COUNT
    assert opcodes._UNARY_MASK.bit_length() <= 64


def test_hash_does_not_confuse_opcode_with_value():
    quantum = 1 / 5040  # the least difference between two values that the hash distinguishes
    nodes = [(opcode, 1, value) for opcode, value in product(range(OPCODE_COUNT), [0, quantum]) if opcode != CONSTANT]
    assert len({hash_structure(make_tape([node])) for node in nodes}) == len(nodes)
