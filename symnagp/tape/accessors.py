"""NumPy accessors for a tape's variables and constants. They compile nothing, so loading a model can use them."""

from collections.abc import Iterable

import numpy as np

from symnagp.tape.layout import NODE, Tape
from symnagp.tape.opcodes import CONSTANT, VARIABLE


def make_tape(nodes: Iterable[tuple[int, int, float]]) -> Tape:
    """The tape of these (opcode, span, value) triples, in postfix order."""
    return np.array(nodes, NODE)


def concatenate_tapes(tapes: Iterable[Tape]) -> Tape:
    """The forest of `tapes`. Joining bytes is several times faster than `np.concatenate` on a structured dtype."""
    return np.frombuffer(bytearray().join(tape.tobytes() for tape in tapes), NODE)


def find_nodes(tape: Tape, opcode: int) -> np.ndarray:
    """The indices of the nodes with this opcode."""
    return np.flatnonzero(tape["op"] == opcode)


def list_variable_references(tape: Tape) -> np.ndarray:
    """The variable index of each VARIABLE node, in tape order and with repeats."""
    return tape["value"][tape["op"] == VARIABLE].astype(int)


def get_variable_indices(tape: Tape) -> np.ndarray:
    """The distinct indices of the variables that `tape` reads, ascending."""
    return np.unique(list_variable_references(tape))


def replace_variables(tape: Tape, references: np.ndarray) -> Tape:
    """A copy of `tape` whose VARIABLE nodes, in tape order, read the variables in `references`."""
    renumbered = tape.copy()
    renumbered["value"][tape["op"] == VARIABLE] = references
    return renumbered


def get_constant_values(tape: Tape) -> np.ndarray:
    """The values of the fitted constants, in tape order."""
    return tape["value"][tape["op"] == CONSTANT]


def get_node_values(tape: Tape, nodes: np.ndarray) -> np.ndarray:
    return tape["value"][nodes]


def replace_leaves(tape: Tape, nodes: np.ndarray, opcode: int, values: np.ndarray | list[float]) -> Tape:
    """A copy of `tape` in which the leaves at `nodes` have this opcode and these values."""
    replaced = tape.copy()
    replaced["op"][nodes] = opcode
    replaced["value"][nodes] = values
    return replaced


def has_finite_values(tape: Tape) -> bool:
    return bool(np.isfinite(tape["value"]).all())


def remove_index_gaps(tape: Tape) -> tuple[Tape, np.ndarray]:
    """A copy of `tape` whose variables are numbered 0, 1, ... without gaps, and their former indices."""
    indices, references = np.unique(list_variable_references(tape), return_inverse=True)
    return replace_variables(tape, references), indices


def get_last_tree(forest: Tape) -> Tape:
    return forest[len(forest) - forest["span"][-1] :]
