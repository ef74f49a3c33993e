"""The result of `symnagp fit --json`."""

import json
import math
from dataclasses import asdict
from typing import Any

from symnagp.cli.data_summary import find_data_warnings
from symnagp.cli.fit_plan import FitPlan
from symnagp.cli.fit_runner import FitResult
from symnagp.cli.model_tables import has_same_formula
from symnagp.cli.renaming import get_feature_names
from symnagp.cli.task import Task
from symnagp.model.metrics import Metrics
from symnagp.model.model import Model


def print_json_report(task: Task, plan: FitPlan, result: FitResult) -> None:
    model = result.model
    front = [_serialize_model(member) | {"chosen": has_same_formula(member, model)} for member in model.front or ()]
    report = {
        **_serialize_model(model),
        "target": model.target,
        "inputs": dict(zip(get_feature_names(model), model.columns, strict=True)),
        "constants": [constant._asdict() for constant in model.constants],
        "rows": {
            "used": len(task.sample),
            "searched": len(plan.train),
            "held_out": 0 if plan.test is None else len(plan.test),
            "held_out_undefined": result.undefined_row_count,
            "test_overlap": plan.overlap_row_count,
        },
        "held_out": _serialize_metrics(result.holdout_metrics),
        "linear_regression": _serialize_metrics(result.baseline_metrics),
        "refitted": result.was_refitted,
        "front": front,
        "guesses": list(map(_serialize_model, result.guesses)),
        "alternatives": list(map(_serialize_model, result.alternatives)),
        "tolerance_met": result.tolerance_met,
        "method": plan.search.method if plan.search.formula is None else None,
        "stop_reason": result.stop_reason,
        "evaluations": result.evaluation_count,
        "seconds": round(result.elapsed_seconds, 3),
        "left_out": task.roles.excluded,
        "notes": task.notes,
        "warnings": [*find_data_warnings(task, plan), *plan.list_warnings()],
    }
    print(json.dumps(_replace_non_finite(report), indent=2))


def _serialize_model(model: Model) -> dict[str, Any]:
    return {
        "formula": model.to_text(),
        "size": model.size,
        "proved_finite": model.proved_finite,
        "metrics": _serialize_metrics(model.metrics),
    }


def _serialize_metrics(metrics: Metrics | None) -> dict[str, Any] | None:
    return None if metrics is None else asdict(metrics)


def _replace_non_finite(value: Any) -> Any:
    """`value` with None for every nested NaN and infinity, which JSON cannot represent."""
    if isinstance(value, dict):
        return {key: _replace_non_finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_replace_non_finite, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value
