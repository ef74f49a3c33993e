import pytest
from hypothesis import given
from tapes import COLUMNS, GRAMMAR, SEEDS, assert_equivalent, assert_well_formed, draw_tape, parse_tape

from symnagp.numerics.rng import make_rng_state
from symnagp.search.variation.random_mutation import EXPAND, FACTOR, mutate_randomly
from symnagp.tape.standard_form import to_standard_form

MUTATIONS = list(range(EXPAND + 1))


@given(SEEDS)
def test_every_mutation_gives_well_formed_offspring_and_does_not_modify_parent(seed):
    parent, donor = to_standard_form(draw_tape(seed)), to_standard_form(draw_tape(seed + 1))
    parent_bytes = parent.tobytes()
    rng = make_rng_state(seed)
    for mutation in MUTATIONS * 4:
        offspring = mutate_randomly(parent, mutation, GRAMMAR, donor, COLUMNS, rng)
        assert_well_formed(offspring)
        assert_well_formed(to_standard_form(offspring))
    assert parent.tobytes() == parent_bytes


@pytest.mark.parametrize("mutation", [FACTOR, EXPAND], ids=["factor", "expand"])
def test_restructuring_preserves_values(mutation):
    parent = to_standard_form(parse_tape("a*b**2 + b*(a + c) + log(a*c) + sqrt(b*c) + exp(a + 1.5*log(b))"))
    rng = make_rng_state(0)
    offspring = [mutate_randomly(parent, mutation, GRAMMAR, parent, COLUMNS, rng) for _ in range(60)]
    assert len({tape.tobytes() for tape in offspring}) > 2
    for tape in offspring:
        assert_equivalent(tape, parent)
