"""The files that `symnagp fit` writes: its checkpoint, and the model of an interrupted search."""

import re
from dataclasses import dataclass
from pathlib import Path
from shlex import quote
from typing import TextIO

from symnagp.cli import terminal
from symnagp.cli.fit_plan import FitPlan
from symnagp.data.schema import make_unique_name
from symnagp.output.atomic import is_stream


@dataclass(frozen=True)
class CheckpointFiles:
    path: Path | None = None  # which this run writes
    superseded_path: Path | None = None  # the output's earlier checkpoint, from which this run resumes

    def print_resume_hint(self, stream: TextIO) -> None:
        if self.path is not None and self.path.exists():
            hint = f"The search was interrupted. To continue it, add --resume {quote(str(self.path))}"
            terminal.print_message(hint, stream)

    def remove_files(self) -> None:
        for path in filter(None, (self.path, self.superseded_path)):
            path.unlink(missing_ok=True)


def choose_checkpoint_files(output: Path | None, plan: FitPlan) -> CheckpointFiles:
    """`NAME.checkpoint.json` beside `output`, or a numbered name if that would replace the work of another run."""
    if output is None or not plan.search.has_checkpoints or is_stream(output):
        return CheckpointFiles()
    stem = f"{output.name.removesuffix('.json')}.checkpoint"
    stem_pattern = re.compile(rf"{re.escape(stem)}(_\d+)?")
    existing = {path.stem: path for path in output.parent.glob("*.json") if stem_pattern.fullmatch(path.stem)}
    resume = plan.search.resume
    resumed_path = next((path for path in existing.values() if resume and path.resolve() == resume.resolve()), None)
    if resumed_path and plan.resumed and plan.resumed.record.split == plan.split:
        return CheckpointFiles(resumed_path)
    path = output.with_name(f"{make_unique_name(stem, existing)}.json")
    if stem in existing and resumed_path is None:
        terminal.print_warning(
            f"An unfinished search left {existing[stem]}. Continue it with --resume, or delete it. "
            f"This search checkpoints to {path}."
        )
    return CheckpointFiles(path, resumed_path)


def make_fallback_path(table_path: Path) -> Path:
    """An unused path in the working directory, for the model of an interrupted search that has no `--output`."""
    table_name = table_path.name.split(".")[0].strip("-") or "table"
    existing_stems = {path.stem for path in Path().glob("*.json")}
    return Path(make_unique_name(f"{table_name}-model", existing_stems) + ".json")
