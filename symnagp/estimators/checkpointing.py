"""The checkpoints of one fit: which one it resumes from, and writing its own."""

import hashlib
import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from symnagp.data.dataset import Dataset
from symnagp.estimators.checkpoint import Checkpoint, SearchRecord, Split, save_checkpoint
from symnagp.estimators.search_models import SearchModels
from symnagp.model.constants import Constants
from symnagp.model.front import Front
from symnagp.model.model import Model
from symnagp.output.atomic import check_output, is_stream
from symnagp.output.kinds import SAVED_MODEL
from symnagp.search.snapshot import Snapshot

# The parameters that define which formulas a search may return, and how it ranks them.
_PROBLEM_PARAMETERS = ("operators", "max_size", "loss", "tolerance", "guesses", "monotonic_cst")


@dataclass(frozen=True)
class CheckpointPlan:
    """The command line passes one as `checkpoint`, since it may resume from one file and write another."""

    path: Path | None = None
    resumed: Checkpoint | None = None
    split: Split | None = None

    @property
    def resumed_evaluation_count(self) -> int:
        return self.resumed.record.evaluation_count if self.resumed else 0

    def warn_if_parameters_differ(self, parameters: Mapping[str, Any]) -> None:
        if self.resumed and self.resumed.record.parameters_digest not in ("", _compute_parameters_digest(parameters)):
            warnings.warn(
                f"The search in {self.resumed.name} had other operators, max_size, tolerance, guesses or monotonic "
                "constraints. They are not restored: this fit uses its own.",
                stacklevel=4,
            )

    def create_writer(
        self, dataset: Dataset, parameters: Mapping[str, Any], previous_evaluation_count: int
    ) -> CheckpointWriter | None:
        if self.path is None:
            return None
        digests = _compute_rows_digest(dataset), _compute_parameters_digest(parameters)
        return CheckpointWriter(
            self.path, SearchRecord(previous_evaluation_count, *digests, self.split), dataset.row_count
        )


def make_checkpoint_plan(
    dataset: Dataset, parameters: Mapping[str, Any], is_clone: bool, fitted_evaluation_count: int | None
) -> CheckpointPlan:
    """The plan for an estimator's `parameters`. `fitted_evaluation_count` is the `n_evals_` of a previous fit."""
    value = parameters["checkpoint"]
    if value is None or isinstance(value, CheckpointPlan):
        return value or CheckpointPlan()
    path = _resolve_writable_path(value)
    existing = Checkpoint.load(value) if path.exists() else None
    if existing is None or existing.record.evaluation_count == fitted_evaluation_count:
        return CheckpointPlan(path)

    has_same_rows = existing.record.rows_digest == _compute_rows_digest(dataset)
    if is_clone and not (has_same_rows and existing.record.parameters_digest == _compute_parameters_digest(parameters)):
        warnings.warn(
            f"The checkpoint {existing.name} is from a fit with other rows or parameters. This clone neither resumes "
            "from it nor replaces it, since in cross-validation its formulas have seen the test rows.",
            stacklevel=4,
        )
        return CheckpointPlan()
    if not parameters["warm_start"]:
        return CheckpointPlan(path)
    if not has_same_rows:
        warnings.warn(
            f"The formulas in {existing.name} may have been fitted to rows that are not in X. A score on such rows is "
            "not a held-out score.",
            stacklevel=4,
        )
    return CheckpointPlan(path, existing)


class CheckpointWriter:
    def __init__(self, path: Path, record: SearchRecord, row_count: int) -> None:
        """`record` describes the search at its start, and `row_count` is of all its training rows."""
        self._path = path
        self._record = record
        self._row_count = row_count
        self._has_warned = False

    def write_snapshot(self, snapshot: Snapshot) -> None:
        if not snapshot.candidates:
            return
        models = SearchModels.from_snapshot(snapshot)
        model = models.best.model.with_front(models.front)
        if snapshot.objective.dataset.row_count < self._row_count:
            model = _mark_as_estimated(model).with_front(Front(map(_mark_as_estimated, models.front)))
        self.write_model(model, snapshot.evaluation_count)

    def write_model(self, model: Model, evaluation_count: int) -> None:
        """`evaluation_count` is of this fit alone. A failure only warns, so that it does not end the search."""
        record = self._record._replace(evaluation_count=self._record.evaluation_count + evaluation_count)
        try:
            save_checkpoint(model, record, self._path)
        except (OSError, ValueError) as error:
            if not self._has_warned:
                warnings.warn(f"The checkpoint {str(self._path)!r} could not be written: {error}", stacklevel=1)
            self._has_warned = True


def _resolve_writable_path(value: Any) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise ValueError(f"checkpoint must be a path or None, not {value!r}.")
    path = Path(value).resolve()
    if is_stream(path):
        raise ValueError(f"Cannot write the checkpoint {os.fspath(value)!r}: it is not a regular file.")
    try:
        check_output(path, SAVED_MODEL)
    except OSError as error:
        raise ValueError(f"Cannot write the checkpoint {os.fspath(value)!r}: {error.strerror}.") from None
    return path


def _compute_rows_digest(dataset: Dataset) -> str:
    """A digest of the features and the target, which does not depend on the order of the columns."""
    digest = hashlib.sha256(np.ascontiguousarray(dataset.y).data)
    for index in np.argsort(dataset.schema.names):
        digest.update(dataset.columns[index].data)
    return digest.hexdigest()


def _compute_parameters_digest(parameters: Mapping[str, Any]) -> str:
    values = [parameters[name] for name in _PROBLEM_PARAMETERS]
    text = ascii([list(value) if isinstance(value, tuple) else value for value in values])
    return hashlib.sha256(text.encode()).hexdigest()


def _mark_as_estimated(model: Model) -> Model:
    """`model` was scored on a sample of the rows: flag its metrics, and drop its standard errors."""
    scores = model.scores
    assert scores.metrics is not None
    metrics_by_digits = {digits: replace(value, estimated=True) for digits, value in scores.metrics_by_digits.items()}
    return replace(
        model,
        scores=replace(scores, metrics=replace(scores.metrics, estimated=True), metrics_by_digits=metrics_by_digits),
        estimates=Constants.from_values(model.estimates.names, np.array(model.estimates.values)),
    )
