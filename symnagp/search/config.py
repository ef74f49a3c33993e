"""The hyperparameters of the default search.

A loss here is a fraction of the target's variance, and a size is a number of nodes. Probabilities that only a kernel
reads are constants of its module, since numba compiles them in.
"""

from dataclasses import dataclass

from symnagp.search.variation import aligned_mutation as aligned
from symnagp.search.variation import random_mutation as unscreened

DEFAULT_EVALUATIONS = 30_000


@dataclass(frozen=True)
class SamplingConfig:
    max_rows: int = 4096  # so that an evaluation costs the same on any taller table
    max_extreme_rows: int = 48
    # (evaluations so far, rows of the main island): early improvements are visible on few rows.
    row_schedule: tuple[tuple[int, int], ...] = ((0, 512), (1000, 1024), (10_000, 2048), (50_000, 4096))
    min_subsampling_ratio: float = 1.25  # a table that is not this many times the sample is used whole


@dataclass(frozen=True)
class FitnessConfig:
    constant_penalty: float = 0.5  # for each significant constant, as a multiple of the BIC's
    extrapolation_step: float = 0.2  # how far a row is moved outwards, as a fraction of its distance from another
    max_free_leverage: float = 3.0  # on the extrapolated rows, for each constant
    leverage_penalty: float = 3.0


@dataclass(frozen=True)
class PopulationConfig:
    max_score_ratio: float = 1.4  # of a member's score to the Pareto front's at its size
    tournament_size: int = 4
    # Fractions of max_size that break ties. The largest formulas are the most accurate, but descend from medium ones.
    preferred_size_fractions: tuple[float, float] = (0.6, 1.0)


@dataclass(frozen=True)
class VariationConfig:
    # The probability of each kind of mutation. The rest are random mutations.
    pruning_probability: float = 0.15
    aligned_probability: float = 0.62
    power_law_probability: float = 0.02
    low_loss_power_law_probability: float = 0.05
    low_loss: float = 0.03

    # Mutations are drawn uniformly from these lists. Aligned mutations that can share a projection come first.
    aligned_mutations: tuple[int, ...] = (
        *[aligned.ADD_TERM] * 3,
        *[aligned.ADD_INTERACTION] * 2,
        *[aligned.SHIFT] * 4,
        *[aligned.MODULATE] * 4,
        *[aligned.MULTIPLY] * 2,
        *[aligned.REPLACE] * 6,
    )
    random_mutations: tuple[int, ...] = (
        *[unscreened.INSERT_UNARY] * 4,
        *[unscreened.REPLACE_WITH_CONSTANT] * 3,
        *[
            unscreened.HOIST,
            unscreened.REPLACE_UNARY,
            unscreened.INSERT_CONSTANT,
            unscreened.CHANGE_EXPONENT,
            unscreened.FACTOR,
        ]
        * 2,
        unscreened.REPLACE_VARIABLE,
        unscreened.SUBTREE_CROSSOVER,
        unscreened.INSERT_BINARY,
        unscreened.TERM_CROSSOVER,
        unscreened.WRAP_OPERANDS,
        unscreened.EXPAND,
    )

    screened_sites: int = 6  # for one aligned offspring
    parsimony_coefficient: float = 1.3  # the improvement required of a new node, in slopes of the front
    parsimony_log_std: float = 0.7
    screening_margin: float = 1.05  # how far above the acceptance threshold a predicted loss may be

    min_pruned_size: int = 9  # a smaller parent gets an aligned mutation instead
    max_excess_size: int = 14  # above max_size, for an offspring that is then pruned
    max_added_features: int = 10  # in a power-law mutation
    integer_exponent_probability: float = 0.6  # otherwise a power law's exponents are rounded to halves
    duplicate_retry_probability: float = 0.1  # a structure seen before may now have better starting constants
    foreign_donor_probability: float = 0.5  # that crossover takes from another island, if one provides donors

    max_chain_length: int = 6  # of successive mutations from one selected parent
    rejected_parent_probability: float = 0.35  # that a rejected offspring is mutated again

    optimizer_steps: int = 6
    optimizer_tolerance: float = 2e-3


@dataclass(frozen=True)
class LibraryConfig:
    cell_count: int = 100_000  # entries times rows: about what fits in the CPU cache
    min_entries: int = 96
    max_entries: int = 640
    refresh_interval: int = 30  # evaluations
    refreshed_entries: int = 40
    donor_count: int = 8  # individuals whose subtrees one refresh may copy
    max_features: int = 128  # a wider table is screened for the most relevant features
    top_features: int = 12  # of those, the ones that are drawn more often
    feature_screening_interval: int = 150  # evaluations


@dataclass(frozen=True)
class IslandModelConfig:
    # The search is one population while it improves fast, so that short searches lose nothing to islands.
    single_population_evaluations: int = 3000
    progress_window: int = 1500  # evaluations
    min_fast_progress: float = 1.5e-5  # in front quality, for each evaluation
    check_interval: int = 100  # evaluations of the single population between checks for a solution
    worker_start_evaluations: int = 400  # many exact formulas are found sooner, and need no workers

    island_count: int = 8
    epoch_work: int = 600_000  # evaluations times (rows + row_overhead), so that all epochs take equally long
    row_overhead: int = 512

    # Below these losses the data may follow an exact law, which the hall of fame only approximates.
    low_loss: float = 0.01
    very_low_loss: float = 2e-4
    min_epoch_progress: float = 0.01  # in front quality; with less, the hall of fame is stagnant
    slow_score_ratio: float = 0.8  # of the best score to that of the epoch before

    # How many islands are restart islands.
    improving_restart_count: int = 1
    stagnant_restart_count: int = 4
    law_restart_count: int = 6

    restart_rows: int = 1024
    min_restart_progress: float = 0.05  # in front quality; with less, a restart island is discarded
    main_island_divisor: int = 8  # 1/8 of a restart epoch is kept for evolving its migrants on the main island
    max_migrant_score_ratio: float = 1.2  # of a migrant's score to its own island's front
    migrant_optimizer_steps: int = 6
    migrant_optimizer_tolerance: float = 1e-3
    resampling_optimizer_steps: int = 2  # for each member, when the main island's sample grows

    # How a restart island views the problem. All but the target transform apply only where a law is suspected.
    transform_probability: float = 0.6
    reduction_probability: float = 0.7
    surrogate_probability: float = 0.7
    relative_error_probability: float = 0.5
    min_surrogate_loss: float = 1e-7  # below this, a surrogate adds more error than it removes
    law_rows: int = 256
    law_sizes: tuple[int, ...] = (20, 26, 34, 44)  # a low size limit excludes approximations
    reduced_law_sizes: tuple[int, ...] = (14, 18, 24, 32)
    min_relative_error_offset: float = 0.01  # in standard deviations of the target
    relative_error_offset_factor: float = 10.0  # times the best relative RMSE
    max_symmetry_tolerance: float = 0.3
    symmetry_tolerance_log_std: float = 0.7


@dataclass(frozen=True)
class SelectionConfig:
    finalist_count: int = 4  # from each ranking of the hall of fame
    pruning_rows: int = 32_768  # pruning refits many times, so it samples a table of more than twice this many rows
    length_margin: float = 10.0  # in nats: a dominated member this near to the best may be an alternative to it
    reserved_seconds_per_row: float = 1e-6  # of max_time, for refitting the finalists on all rows
    grace_seconds: float = 0.2  # after the deadline, in which further finalists may still be refitted


@dataclass(frozen=True)
class CheckpointConfig:
    interval: float = 30.0  # seconds
    max_scored_rows: int = 16_384  # so that a checkpoint costs the same on any taller table


@dataclass(frozen=True)
class SearchConfig:
    """The search stops at the first limit that it reaches. With neither, it has DEFAULT_EVALUATIONS."""

    max_evaluations: int | None = None
    max_time: float | None = None
    n_jobs: int = 1
    seed: int = 0
    report_interval: float = 0.2  # the least seconds between calls of the callback

    sampling: SamplingConfig = SamplingConfig()
    fitness: FitnessConfig = FitnessConfig()
    population: PopulationConfig = PopulationConfig()
    variation: VariationConfig = VariationConfig()
    library: LibraryConfig = LibraryConfig()
    islands: IslandModelConfig = IslandModelConfig()
    selection: SelectionConfig = SelectionConfig()
    checkpoint: CheckpointConfig = CheckpointConfig()
