"""The genome of every method: an unevaluated SymPy tree paired with its tape, changed only by subtree replacement."""

from collections.abc import Sequence
from dataclasses import dataclass

import sympy

from symnagp.expression.conversion import to_expr
from symnagp.expression.operators import build_operation, get_operands
from symnagp.tape.layout import Tape, replace_subtree

# An ancestor's opcode, value and operands, and the index of the operand through which the path continues.
_PathStep = tuple[int, float, tuple[sympy.Expr, ...], int]


@dataclass(frozen=True, slots=True, eq=False)
class Tree:
    """`expr` and `tape` hold the same tree. A node is identified by its index on the tape, where the root is last."""

    expr: sympy.Expr
    tape: Tape
    symbols: Sequence[sympy.Symbol]

    @classmethod
    def from_tape(cls, tape: Tape, symbols: Sequence[sympy.Symbol]) -> Tree:
        return cls(to_expr(tape, symbols), tape, symbols)

    def __reduce__(self) -> tuple:
        # Pickle only the tape, because unpickling a SymPy tree evaluates it.
        return Tree.from_tape, (self.tape, self.symbols)

    def get_subtree(self, node: int) -> Tree:
        _, expr = self._find_path(node)
        _, span, _ = self.tape.item(node)
        return Tree(expr, self.tape[node + 1 - span : node + 1], self.symbols)

    def replace_subtree(self, node: int, replacement: Tree) -> Tree:
        """Return a tree with `replacement` as the subtree at `node`.

        Only the ancestors of `node` are rebuilt. All other SymPy nodes are shared with this tree.
        """
        path, _ = self._find_path(node)
        expr = replacement.expr
        for opcode, value, operands, index in reversed(path):
            expr = build_operation(opcode, value, (*operands[:index], expr, *operands[index + 1 :]))
        return Tree(expr, replace_subtree(self.tape, node, replacement.tape), self.symbols)

    def _find_path(self, node: int) -> tuple[list[_PathStep], sympy.Expr]:
        """Return the path from the root to `node`, and the SymPy subtree at `node`."""
        read_node = self.tape.item
        path = []
        expr = self.expr
        current = len(self.tape) - 1
        while current != node:
            opcode, _, value = read_node(current)
            operands = get_operands(opcode, expr)
            # Step back from the last operand, one span at a time, to the operand that contains `node`.
            index = len(operands) - 1
            current -= 1
            while (previous := current - read_node(current)[1]) >= node:
                index -= 1
                current = previous
            path.append((opcode, value, operands, index))
            expr = operands[index]
        return path, expr
