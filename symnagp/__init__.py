"""Turn a table of measurements into a short, readable, accurate formula."""

# These imports are lazy, so that `symnagp --help` and loading a model do not import scikit-learn.
lazy from symnagp.data.labels import UnseenLabelWarning
lazy from symnagp.estimators.esagp import ESAGPRegressor
lazy from symnagp.estimators.gsgp import GSGPRegressor
lazy from symnagp.estimators.nagp import NAGPRegressor
lazy from symnagp.estimators.symbolic import SymbolicRegressor
lazy from symnagp.evaluation.experiment import compare
lazy from symnagp.model.domain import DomainWarning
lazy from symnagp.model.front import Front
lazy from symnagp.model.model import Model
lazy from symnagp.optimize.progress import Progress

__all__ = [
    "DomainWarning",
    "ESAGPRegressor",
    "Front",
    "GSGPRegressor",
    "Model",
    "NAGPRegressor",
    "Progress",
    "SymbolicRegressor",
    "UnseenLabelWarning",
    "compare",
]
