"""Fit a model of concrete strength and export it to C for mix.c. Usage: python export_model.py strength.c"""

import sys
from pathlib import Path

import pandas as pd

from symnagp import SymbolicRegressor

table = pd.read_csv(Path(__file__).parents[1] / "data" / "concrete.csv")
model = SymbolicRegressor(max_size=30, max_evals=5000).fit(table.iloc[:, :-1], table.iloc[:, -1]).model_
Path(sys.argv[1]).write_text(model.to_c(prefix="strength"), encoding="utf-8")
print(f"{model.target} = {model}")
