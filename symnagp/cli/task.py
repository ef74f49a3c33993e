"""Reading a regression task from a file, according to the options that select and rename its columns."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from symnagp.cli.renaming import add_indicator_renames, parse_renames
from symnagp.data.schema import FeatureSchema
from symnagp.io.layout import Layout
from symnagp.io.naming import abbreviate_names
from symnagp.io.reading import read_table
from symnagp.io.roles import ColumnSelection, Roles, assign_roles
from symnagp.io.samples import Sample, build_sample, infer_schema


@dataclass(frozen=True, eq=False)
class Task:
    """The usable rows of a table, with the roles and names of its columns."""

    source: str  # the file, as messages refer to it
    notes: list[str]  # about what was skipped or converted in reading
    roles: Roles
    sample: Sample
    schema: FeatureSchema
    renames: dict[str, str]  # old name to new name, from --names

    @cached_property
    def display_names(self) -> dict[str, str]:
        """The renamed and abbreviated name of each feature, input column and the target, by its original name."""
        original_names = list(dict.fromkeys([*self.schema.names, self.roles.target, *self.roles.inputs]))
        new_names = [self.renames.get(name, name) for name in original_names]
        return dict(zip(original_names, abbreviate_names(new_names), strict=True))

    @cached_property
    def original_names(self) -> dict[str, str]:
        """The inverse of `display_names`."""
        return {display_name: name for name, display_name in self.display_names.items()}


def read_task(file: Path, layout: Layout, selection: ColumnSelection, names: str | None = None) -> Task:
    """Read `file` and assign the roles of its columns. `names` is the value of `--names`."""
    table = read_table(file, layout)
    renames: dict[str, str] = {}
    # New names for the file's columns are parsed first, so that `selection` can use them as aliases.
    if names and ("=" in names or names.count(",") + 1 == len(table.names)):
        renames = parse_renames(names, [table.names])
    aliases = {new_name: old_name for old_name, new_name in renames.items()}
    roles = assign_roles(table, replace(selection, aliases=aliases))
    # A list of new names for only the inputs can be parsed once `selection` has determined the inputs.
    if names and not renames:
        renames = parse_renames(names, [[*roles.inputs, roles.target], roles.inputs])
    sample = build_sample(table, roles)
    schema = infer_schema(table, sample)
    return Task(table.source, table.notes, roles, sample, schema, add_indicator_renames(renames, schema))


def read_test_sample(file: str, layout: Layout, task: Task) -> Sample:
    """Read the rows of `file`, which must have the inputs and target of `task`, and append to `task.notes`."""
    table = read_table(file, replace(layout, sheet=None))
    roles = task.roles
    columns = set(table.names)
    for name in (*roles.inputs, roles.target):
        if name not in columns:
            raise ValueError(f"The test file {file} has no column {name!r}.")
    weight = roles.weight if roles.weight in columns else None
    sigma = roles.sigma if roles.sigma in columns else None
    sample = build_sample(table, replace(roles, weight=weight, sigma=sigma, group=None), task.schema)
    task.notes.extend(f"In {file}: {note}" for note in table.notes)
    return sample
