"""What a running search reports to its `callback`, and why it stops."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import NamedTuple

import sympy


class FrontMember(NamedTuple):
    size: int
    error: float  # the RMSE on the rows that the search is using
    expr: sympy.Expr  # unevaluated and not yet simplified


class Progress(NamedTuple):
    done: float  # the fraction of the budget that is spent
    evaluations: int
    front: Sequence[FrontMember]  # by increasing size and decreasing error; the paper's methods give only their best


Callback = Callable[[Progress], None]


class StopReason(StrEnum):
    BUDGET = "budget"  # the evaluations or the time ran out
    EXACT = "exact"  # a formula fits to the precision of the data
    TOLERANCE = "tolerance"  # a formula is within the user's tolerance
    INTERRUPTED = "interrupted"
