"""Which rows `symnagp fit` trains on and which it tests on: the `--test` option, its default, and `--resume`."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

from symnagp.cli.renaming import rename_model
from symnagp.cli.search_options import SearchOptions
from symnagp.cli.task import Task, read_test_sample
from symnagp.estimators.checkpoint import Checkpoint, Split
from symnagp.evaluation.holdout import MIN_HOLDOUT_ROWS, select_holdout_rows
from symnagp.evaluation.row_identity import compute_sample_digest, find_overlap
from symnagp.io.layout import Layout
from symnagp.io.samples import Sample, format_row_count

_DEFAULT_TEST_FRACTION = 0.2


@dataclass(frozen=True)
class FitPlan:
    search: SearchOptions
    train: Sample
    test: Sample | None = None
    test_file: str | None = None  # set if `--test` names a file
    no_holdout_reason: str = ""  # set if `test` is None; completes "None are held out, since ..."
    split: Split | None = None  # None if a resumed search may have seen rows that are not in this table
    resumed: Checkpoint | None = None
    overlap_row_count: int = 0  # rows of the test file that are training rows, and so are not in `test`
    has_coincidental_overlap: bool = False  # some rows of `test` equal training rows by chance

    @property
    def should_refit(self) -> bool:
        """Whether the constants are refitted on the training and test rows together, after scoring.

        The paper's methods evolve their constants, so a refit would report the result of a different method.
        """
        return self.test is not None and self.test_file is None and self.search.uses_default_method

    def list_warnings(self) -> list[str]:
        if not self.overlap_row_count:
            return []
        row_count = self.overlap_row_count + (0 if self.test is None else len(self.test))
        return [
            f"The training table contains {self.overlap_row_count:,} of the {format_row_count(row_count)} of "
            f"{self.test_file}. The formula is fitted to those, so they do not count as held out."
        ]


def make_fit_plan(task: Task, search: SearchOptions, test: str | None, layout: Layout) -> FitPlan:
    """Split the rows of `task` according to `test`, the value of `--test`. A test file is read with `layout`."""
    search.check_target(task.sample)
    unsplit = FitPlan(search, task.sample, split=Split(compute_sample_digest(task.sample), 0.0, 0, ""))
    if search.resume is None:
        return _apply_test_option(unsplit, test, task, layout)
    resumed = _load_checkpoint(search.resume, task)
    task.notes.append(f"Resuming from {search.resume}.")
    plan = _restore_split(replace(unsplit, resumed=resumed), test, task, layout)
    if test is not None and _parse_test_fraction(test) is None and plan.test_file is None:
        task.notes.append(f"--test {test} is not used, since the resumed formulas may have seen its rows.")
    return plan


def _load_checkpoint(path: Path, task: Task) -> Checkpoint:
    """The checkpoint at `path`. A model that `fit -o` saved has the target's name from `--names`, which is undone."""
    checkpoint, target = Checkpoint.load(path), task.roles.target
    if checkpoint.model.target != task.renames.get(target):
        return checkpoint
    return replace(checkpoint, model=rename_model(checkpoint.model, {checkpoint.model.target: target}))


def _restore_split(plan: FitPlan, test: str | None, task: Task, layout: Layout) -> FitPlan:
    """Hold out only rows that the resumed search is known not to have seen."""
    assert plan.resumed is not None and plan.split is not None
    recorded, path = plan.resumed.record.split, plan.search.resume
    is_recorded_split_requested = test is None or bool(_parse_test_fraction(test))
    if recorded is None:
        return replace(plan, split=None, no_holdout_reason=f"the formulas in {path} may have been fitted to any row")
    if recorded.table_digest != plan.split.table_digest:
        return replace(plan, split=None, no_holdout_reason=f"the table differs from the one that {path} searched")
    if not is_recorded_split_requested:
        return _apply_test_option(plan, test, task, layout)
    if recorded.test_fraction == 0:
        return replace(plan, no_holdout_reason=f"the search in {path} used every row")
    restored = _hold_out_rows(plan, recorded.test_fraction, recorded.seed)
    if restored.split != recorded:
        return replace(plan, no_holdout_reason=f"the split in {path} cannot be restored without the same --group")
    task.notes.append("The held-out rows are the same as before.")
    return restored


def _apply_test_option(plan: FitPlan, test: str | None, task: Task, layout: Layout) -> FitPlan:
    if test is None:
        return _apply_default_split(plan)
    test_fraction = _parse_test_fraction(test)
    if test_fraction is None:
        return _add_test_file(plan, test, read_test_sample(test, layout, task))
    if test_fraction == 0:
        return replace(plan, no_holdout_reason="--test is 0")
    return _hold_out_rows(plan, test_fraction, plan.search.seed)


def _apply_default_split(plan: FitPlan) -> FitPlan:
    if plan.search.tolerance is not None:
        return replace(plan, no_holdout_reason="the tolerance must hold on every row")
    if len(plan.train) < MIN_HOLDOUT_ROWS:
        return replace(plan, no_holdout_reason=f"there are fewer than {MIN_HOLDOUT_ROWS} rows")
    return _hold_out_rows(plan, _DEFAULT_TEST_FRACTION, plan.search.seed)


def _hold_out_rows(plan: FitPlan, test_fraction: float, seed: int) -> FitPlan:
    assert plan.split is not None
    sample = plan.train
    is_held_out = select_holdout_rows(sample, test_fraction, seed)
    if not is_held_out.any():
        return replace(plan, no_holdout_reason="all rows are duplicates or of one group")
    split = Split(plan.split.table_digest, test_fraction, seed, hashlib.sha256(is_held_out.tobytes()).hexdigest())
    return replace(plan, train=sample.select_rows(~is_held_out), test=sample.select_rows(is_held_out), split=split)


def _add_test_file(plan: FitPlan, test_file: str, test: Sample) -> FitPlan:
    """Test on the rows of `test` that are not training rows."""
    plan.search.check_target(test)
    is_shared, is_coincidental = find_overlap(plan.train, test)
    if is_coincidental:
        return replace(plan, test=test, test_file=test_file, has_coincidental_overlap=True)
    plan = replace(plan, test_file=test_file, overlap_row_count=int(is_shared.sum()))
    if is_shared.all():
        return replace(plan, no_holdout_reason=f"every row of {test_file} is a training row")
    return replace(plan, test=test.select_rows(~is_shared))


def _parse_test_fraction(text: str) -> float | None:
    """The fraction in `text`, such as `0.2` or `20%`, or None if `text` is the path of a file."""
    try:
        fraction = float(text.removesuffix("%"))
    except ValueError:
        return None
    if text.endswith("%"):
        fraction /= 100
    if 0 <= fraction < 1:
        return fraction
    if Path(text).is_file():
        return None
    raise ValueError(f"--test takes a file, a fraction of the rows below 1 such as 0.2, or 0; not {text}.")
