import numpy as np
from hypothesis import given
from tapes import SEEDS, assert_well_formed, build_library, evaluate_tape, get_entry_tapes


@given(SEEDS)
def test_semantics_are_standardized_outputs_of_entries(seed):
    library = build_library(seed)
    tapes = get_entry_tapes(library)
    assert len(tapes) > 40
    for slot, tape in tapes.items():
        assert_well_formed(tape)
        entry = library.entries[slot]
        standardized = (evaluate_tape(tape) - entry["mean"]) / entry["std"]
        np.testing.assert_allclose(standardized, library.semantics[slot], atol=1e-4)
