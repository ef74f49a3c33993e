"""Koza's tree operators with a depth limit: ramped half-and-half, subtree mutation and subtree crossover."""

from collections.abc import Sequence
from random import Random

import sympy

from symnagp.expression.nodes import make_float
from symnagp.expression.operators import PROTECTED_DIVISION, build_operation, find_operator
from symnagp.expression.tree import Tree
from symnagp.tape.accessors import make_tape
from symnagp.tape.complexity import compute_depth
from symnagp.tape.opcodes import CONSTANT, VARIABLE

TERMINAL_CONSTANTS = (-1.0, -0.75, -0.5, -0.25, 0.25, 0.5, 0.75, 1.0)
MIN_RAMP_DEPTH = 2
# The probability that a grown node is an operator. Koza draws uniformly from operators and terminals together, which
# yields mostly single leaves on a table with hundreds of columns.
OPERATOR_PROBABILITY = 0.3

# A tree under construction: its SymPy form and the nodes of its tape. Building both at once avoids a second traversal.
PartialTree = tuple[sympy.Expr, list[tuple[int, int, float]]]


def make_constant_node(value: float) -> PartialTree:
    return make_float(value), [(CONSTANT, 1, value)]


def make_operator_node(opcode: int, operands: Sequence[PartialTree], exponent: float = 0.0) -> PartialTree:
    exprs, nodes = [], []
    for operand_expr, operand_nodes in operands:
        exprs.append(operand_expr)
        nodes += operand_nodes
    nodes.append((opcode, len(nodes) + 1, exponent))
    return build_operation(opcode, exponent, exprs), nodes


class TreeGenerator:
    """Generates and varies trees over `symbols`. A leaf has depth 0, and "/" in `operators` is protected division.

    `init_depth` limits the depth of a random tree, and `max_depth` that of the result of mutation or crossover.
    """

    def __init__(
        self, rng: Random, symbols: Sequence[sympy.Symbol], operators: Sequence[str], init_depth: int, max_depth: int
    ) -> None:
        self.rng = rng
        self.symbols = symbols
        self.init_depth = init_depth
        self.max_depth = max_depth
        self.operators = [PROTECTED_DIVISION if name == "/" else find_operator(name) for name in operators]
        self.terminals: list[PartialTree] = [(symbol, [(VARIABLE, 1, index)]) for index, symbol in enumerate(symbols)]
        self.terminals += map(make_constant_node, TERMINAL_CONSTANTS)

    def build_tree(self, partial_tree: PartialTree) -> Tree:
        expr, nodes = partial_tree
        return Tree(expr, make_tape(nodes), self.symbols)

    def grow_subtree(self, depth_limit: int, operator_probability: float = OPERATOR_PROBABILITY) -> PartialTree:
        """Grow a random tree within `depth_limit`, in which each node is an operator with `operator_probability`."""
        random = self.rng.random
        if depth_limit == 0 or random() >= operator_probability:
            return self.terminals[int(random() * len(self.terminals))]
        return self.grow_operator_subtree(depth_limit, operator_probability)

    def grow_operator_subtree(self, depth_limit: int, operator_probability: float) -> PartialTree:
        """Like `grow_subtree`, but the root is always an operator."""
        operator = self.operators[int(self.rng.random() * len(self.operators))]
        operands = [self.grow_subtree(depth_limit - 1, operator_probability) for _ in range(operator.arity)]
        return make_operator_node(operator.opcode, operands, operator.exponent)

    def generate_ramped_tree(self, index: int) -> Tree:
        """Generate the tree at `index` of an initial population, by ramped half-and-half.

        Even indices give full trees and odd indices grown ones. The depth limit cycles from 2 to `init_depth`.
        """
        depth_limits = range(min(MIN_RAMP_DEPTH, self.init_depth), self.init_depth + 1)
        depth_limit = depth_limits[index // 2 % len(depth_limits)]
        operator_probability = OPERATOR_PROBABILITY if index % 2 else 1.0
        return self.build_tree(self.grow_operator_subtree(depth_limit, operator_probability))

    def mutate_tree(self, tree: Tree) -> Tree | None:
        """Replace a random subtree of `tree` by a grown one. Return None if the result exceeds `max_depth`."""
        return self._replace_random_subtree(tree, self.build_tree(self.grow_subtree(self.init_depth)))

    def recombine_trees(self, tree: Tree, donor: Tree) -> Tree | None:
        """Replace a random subtree of `tree` by one of `donor`. Return None if the result exceeds `max_depth`."""
        return self._replace_random_subtree(tree, donor.get_subtree(self._draw_node(donor)))

    def _replace_random_subtree(self, tree: Tree, replacement: Tree) -> Tree | None:
        child = tree.replace_subtree(self._draw_node(tree), replacement)
        edge_count = compute_depth(child.tape) - 1
        return child if edge_count <= self.max_depth else None

    def _draw_node(self, tree: Tree) -> int:
        return int(self.rng.random() * len(tree.tape))
