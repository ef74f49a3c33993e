"""A library of small subtrees with their semantics (their outputs on the batch), which aligned mutation screens."""

import math
from typing import NamedTuple

import numpy as np

from symnagp.numerics.arrays import compute_mean_and_std
from symnagp.numerics.jit import compile_helper, compile_kernel
from symnagp.numerics.rng import RngState, draw_integer, draw_uniform
from symnagp.search.variation.grammar import (
    Grammar,
    apply_unary_template,
    draw_monomial,
    draw_subtree,
    draw_tree,
    fill_template,
    uses_allowed_operators,
)
from symnagp.tape.bounds import prove_shape
from symnagp.tape.canonical import canonicalize_tape
from symnagp.tape.complexity import compute_complexity
from symnagp.tape.evaluation import evaluate_columns
from symnagp.tape.layout import NODE, Tape, get_subtree, make_binary_node, make_node, write_nodes
from symnagp.tape.opcodes import MUL, POWER
from symnagp.tape.standard_form import strip_coefficient

MAX_ENTRY_LENGTH = 24
# An entry's outputs are mean + std * semantics. Entries with the same fingerprint are multiples of each other.
ENTRY = np.dtype([("length", "i8"), ("size", "i8"), ("mean", "f8"), ("std", "f8"), ("fingerprint", "f8")])

_FIXED_EXPONENTS = (1.0, -1.0, 2.0, -2.0)  # the first slots hold these powers of the terminals
_MAX_ATTEMPTS = 4  # for each slot
_FINGERPRINT_ROWS = 16

# The cumulative probabilities of a random entry's kind. The rest are subtrees of donors.
_TERMINAL_CUTOFF, _MONOMIAL_CUTOFF, _BINARY_CUTOFF = 0.2, 0.55, 0.75
# The probability of then applying a unary operator. A terminal always gets one.
_UNARY_PROBABILITY, _UNARY_AFTER_BINARY_PROBABILITY = 0.3, 0.7
_EXTRA_FACTOR_PROBABILITY = 0.2


class Library(NamedTuple):
    entries: np.ndarray  # an entry of length 0 is empty
    tapes: np.ndarray  # with shape (entries, MAX_ENTRY_LENGTH)
    semantics: np.ndarray  # with shape (entries, rows); float32 is enough after standardizing in float64
    random_signs: np.ndarray  # twice as many as there are rows, so that any offset gives a random vector


def allocate_library(entry_count: int, row_count: int, seed: int) -> Library:
    cache_line_floats = 16
    buffer = np.zeros(entry_count * row_count + cache_line_floats, np.float32)
    offset = -(buffer.ctypes.data // buffer.itemsize) % cache_line_floats
    semantics = buffer[offset : offset + entry_count * row_count].reshape(entry_count, row_count)
    random_signs = np.random.default_rng(seed).choice([-1.0, 1.0], 2 * row_count)
    tapes = np.zeros((entry_count, MAX_ENTRY_LENGTH), NODE)
    return Library(np.zeros(entry_count, ENTRY), tapes, semantics, random_signs)


@compile_helper
def _make_fixed_entry(slot: int, grammar: Grammar) -> Tape:
    terminal_count = len(grammar.terminals)
    terminal = get_subtree(grammar.forest, grammar.terminals[slot % terminal_count])
    return make_node(POWER, _FIXED_EXPONENTS[slot // terminal_count], terminal)


@compile_helper
def _generate_entry(grammar: Grammar, donors: Tape, columns: np.ndarray, rng: RngState) -> Tape:
    kind = draw_uniform(rng)
    tree = draw_tree(grammar, grammar.terminals, rng)
    unary_probability = _UNARY_PROBABILITY
    if kind < _TERMINAL_CUTOFF:
        unary_probability = 1.0
    elif kind < _MONOMIAL_CUTOFF:
        factor_count = 2 + draw_integer(rng, 2) * draw_integer(rng, 4)  # from 2 to 5, and usually 2
        tree = draw_monomial(grammar, factor_count, rng)
    elif kind < _BINARY_CUTOFF and len(grammar.binary_templates):
        template = draw_tree(grammar, grammar.binary_templates, rng)
        tree = fill_template(template, tree, draw_tree(grammar, grammar.terminals, rng))
        unary_probability = _UNARY_AFTER_BINARY_PROBABILITY
    else:
        tree = draw_subtree(donors, rng)
        tree = strip_coefficient(tree, len(tree) - 1)
    if draw_uniform(rng) < unary_probability and len(grammar.unary_templates):
        template = draw_tree(grammar, grammar.unary_templates, rng)
        tree = apply_unary_template(template, tree, evaluate_columns(tree, columns), rng)
    if draw_uniform(rng) < _EXTRA_FACTOR_PROBABILITY:
        tree = make_binary_node(MUL, tree, draw_monomial(grammar, 1 + draw_integer(rng, 2), rng))
    return tree


@compile_helper
def _store_entry(library: Library, slot: int, tree: Tape, outputs: np.ndarray) -> bool:
    """Overwrite `slot` and return True, unless `outputs` are constant, not finite, or those of an entry as small."""
    mean, std = compute_mean_and_std(outputs)
    if not 1e-14 * abs(mean) < std < math.inf:
        return False
    projection = 0.0
    for row in range(0, len(outputs), 1 + len(outputs) // _FINGERPRINT_ROWS):
        projection += (2 + library.random_signs[row]) * outputs[row] / std
    fingerprint, size = abs(projection), compute_complexity(tree)
    for other in library.entries:
        if abs(other.fingerprint - fingerprint) < 1e-11 * other.fingerprint and other.size <= size:
            return False
    entry, semantics = library.entries[slot], library.semantics[slot]
    entry.length = write_nodes(library.tapes[slot], 0, tree)
    entry.size, entry.fingerprint = size, fingerprint
    entry.mean, entry.std = mean, std
    for row in range(len(outputs)):
        semantics[row] = (outputs[row] - mean) * (1 / std)
    return True


@compile_kernel
def refresh_library(
    library: Library,
    slots: np.ndarray,
    grammar: Grammar,
    donors: Tape,
    columns: np.ndarray,
    variable_bounds: np.ndarray,
    rng: RngState,
) -> None:
    """Overwrite `slots` with new entries that are finite within `variable_bounds`. `donors` is a forest."""
    terminal_count = len(grammar.terminals)
    fixed_entry_count = min(len(_FIXED_EXPONENTS) * terminal_count, max(terminal_count, len(library.entries) // 4))
    for slot in slots:
        is_fixed = slot < fixed_entry_count
        is_filled = library.entries[slot].length > 0
        for attempt in range(1 if is_fixed and is_filled else _MAX_ATTEMPTS):
            if is_fixed and attempt == 0:
                tree = _make_fixed_entry(slot, grammar)
            else:
                tree = _generate_entry(grammar, donors, columns, rng)
            tree = canonicalize_tape(tree)
            tree = strip_coefficient(tree, len(tree) - 1)
            if (
                len(tree) <= MAX_ENTRY_LENGTH
                and uses_allowed_operators(make_node(POWER, 1.0, tree), grammar.allowed_opcodes)  # a root is exempt
                and prove_shape(tree, variable_bounds, np.empty(0), 1)
                and _store_entry(library, slot, tree, evaluate_columns(tree, columns))
            ):
                break
