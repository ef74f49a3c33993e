"""An SQLite cache of finished runs, from which an interrupted experiment resumes."""

import json
import sqlite3
from pathlib import Path

import joblib
from sklearn.base import BaseEstimator

from symnagp.evaluation.inputs import EncodedTable
from symnagp.evaluation.runs import Fold, RunResult


class ResultCache:
    """Run results by key. A key joins the hashes of the run's table, fold and estimator, so all three must match."""

    def __init__(self, path: Path) -> None:
        try:
            self._connection = sqlite3.connect(path)
            self._connection.execute("CREATE TABLE IF NOT EXISTS runs (key TEXT PRIMARY KEY, result TEXT)")
        except sqlite3.Error as error:
            raise ValueError(f"Cannot open the result cache {str(path)!r}: {error}.") from None

    def load_result(self, key: str) -> RunResult | None:
        row = self._connection.execute("SELECT result FROM runs WHERE key = ?", (key,)).fetchone()
        return None if row is None else json.loads(row[0])

    def store_result(self, key: str, result: RunResult) -> None:
        """Commit `result` immediately, so that an interruption cannot lose it."""
        with self._connection:
            self._connection.execute("INSERT OR REPLACE INTO runs VALUES (?, ?)", (key, json.dumps(result)))

    def close(self) -> None:
        self._connection.close()


def hash_fields(record: EncodedTable | Fold) -> str:
    """A hash of the field values of `record`, in order. The names of its class and fields do not affect it."""
    return joblib.hash([value if hasattr(value, "shape") else repr(value) for value in record])


def hash_estimator(estimator: BaseEstimator) -> str:
    """A hash of the class and parameters of `estimator`.

    It hashes their `repr`, because parameters need not be picklable. The `repr` of a function contains its address,
    so an estimator with a function as a parameter misses the cache in a new process.
    """
    return joblib.hash(repr((type(estimator), sorted(estimator.get_params().items()))))
