"""The opcodes of a tape's nodes. `rules` defines what each operator computes."""

from symnagp.numerics.jit import compile_helper

_arities: list[int] = []


def _register_opcode(arity: int) -> int:
    _arities.append(arity)
    return len(_arities) - 1


# Leaves come first. Append a new operator after the last one: the numbers order the operands of a canonical tape, so
# renumbering would change the result of every seeded search.
CONSTANT = _register_opcode(arity=0)  # a number that is fitted
EXACT = _register_opcode(arity=0)  # a number that is not
PI = _register_opcode(arity=0)
VARIABLE = _register_opcode(arity=0)  # the node's value is the index of a column
POWER = _register_opcode(arity=1)  # the node's value is the exact exponent
EXP = _register_opcode(arity=1)
LOG = _register_opcode(arity=1)
SIN = _register_opcode(arity=1)
COS = _register_opcode(arity=1)
TAN = _register_opcode(arity=1)
TANH = _register_opcode(arity=1)
ASIN = _register_opcode(arity=1)
ACOS = _register_opcode(arity=1)
ATAN = _register_opcode(arity=1)
ABS = _register_opcode(arity=1)
CBRT = _register_opcode(arity=1)
ADD = _register_opcode(arity=2)
MUL = _register_opcode(arity=2)
MIN = _register_opcode(arity=2)
MAX = _register_opcode(arity=2)
SUB = _register_opcode(arity=2)
POW = _register_opcode(arity=2)  # the exponent is the second operand
PROTECTED_DIV = _register_opcode(arity=2)

ARITIES = tuple(_arities)  # by opcode
OPCODE_COUNT = len(ARITIES)
MAX_OPCODE_COUNT = 64  # an opcode is a bit of the mask below, and a digit of `hash_structure`
VARIADIC_OPCODES = (ADD, MUL, MIN, MAX)  # these commutative operators take two or more operands

_UNARY_MASK = sum(1 << opcode for opcode, arity in enumerate(ARITIES) if arity == 1)


@compile_helper
def is_number(opcode: int) -> bool:
    return opcode <= EXACT


@compile_helper
def is_leaf(opcode: int) -> bool:
    return opcode <= VARIABLE


@compile_helper
def is_unary(opcode: int) -> bool:
    return (_UNARY_MASK >> opcode) & 1 == 1
