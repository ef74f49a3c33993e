from typing import NamedTuple

import pandas as pd
import pytest

from symnagp.io.layout import Layout
from symnagp.io.reading import read_table
from symnagp.io.roles import ColumnSelection, Roles, assign_roles
from symnagp.io.samples import Sample, build_sample


class LoadResult(NamedTuple):
    roles: Roles
    sample: Sample
    notes: list[str]


@pytest.fixture
def read_content(tmp_path):
    """A function that saves a string or bytes as a file, and reads it with the given Layout options."""

    def read_content(content, verbatim=False, **layout):
        path = tmp_path / "table.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, Layout(**layout), verbatim)

    return read_content


@pytest.fixture
def load_columns(tmp_path):
    """A function that saves a dict of columns as CSV, and loads it with the given ColumnSelection options."""

    def load_columns(columns, index=False, **selection):
        path = tmp_path / "table.csv"
        pd.DataFrame(columns).to_csv(path, index=index)
        table = read_table(path)
        roles = assign_roles(table, ColumnSelection(**selection))
        return LoadResult(roles, build_sample(table, roles), table.notes)

    return load_columns
