"""The manual's pages about the command line agree with the program.

Every `sh` block runs, from the top of its page down. A `text` block is an excerpt of the output of the `sh` block
before it, standard error first, in which a line of `...` stands for omitted lines.
"""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import typer

from symnagp.cli.app import app

DOCS_DIRECTORY = Path(__file__).parents[2] / "docs"
CODE_BLOCK = re.compile(r"^```(sh|text)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PROGRESS_LINE = re.compile(r"^(?: *\d+% after|symnagp: compiling) .*\n", re.MULTILINE)
NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"

# Rounding differs between CPUs, so a search on noisy data finds different formulas. These (pattern, replacement) pairs
# mask what depends on the formula or on the clock. Everything else must match exactly, such as the baseline's metrics.
SEARCH_MASKS = [
    (rf"(?<= formulas in ){NUMBER}(?= s)", "<seconds>"),
    (r"(?<=each size \(12 of )\d+", "<count>"),
    (rf"(?:^[ *]+\d+ +{NUMBER} +{NUMBER}  .+\n)+", "<front rows>\n"),
    (rf"(?:^  c\d+ +{NUMBER} +{NUMBER} +{NUMBER} to {NUMBER}\n)+", "<constant rows>\n"),
    (r"^\d+(?= nodes\.)", "<size>"),
    (rf"^(  formula.* (?:held out|fitted))(?: +{NUMBER}){{3}}$", r"\1 <metrics>"),
    (rf"(RMSE|R²|MAE|largest error) {NUMBER}", r"\1 <metric>"),
    (r"(?<=,)-?\d+\.\d{8,}$", "<prediction>"),
    (r"^(\w+ = )?.*\S\*\S.*$", r"\1<formula>"),
    (r"(?:^(?:&|.*\\).*\n)+", "<LaTeX formula>\n"),
    (r" {2,}", "  "),  # column widths depend on the masked values
]


def read_page(page_name):
    return (DOCS_DIRECTORY / page_name).read_text(encoding="utf-8")


def parse_examples(page_name):
    """Each `sh` block of the page, paired with the `text` block that follows it or with None."""
    examples = []
    for language, content in CODE_BLOCK.findall(read_page(page_name)):
        if language == "sh":
            examples.append((content, None))
        else:
            script, _ = examples.pop()
            examples.append((script, content))
    return examples


def get_budget_flags(arguments, is_output_documented):
    """The flags to add to a command. A search keeps its documented budget only if its output is compared."""
    if arguments[0] != "fit" or "--formula" in arguments:
        return []
    if is_output_documented:
        return ["--jobs", "1"]
    return ["--generations", "2"] if "--method" in arguments else ["--evals", "100"]


def run_script(run_cli, script, is_output_documented):
    """Run the `symnagp` commands of `script` and return their output, without progress lines."""
    output = ""
    for line in script.splitlines():
        _program, *arguments = shlex.split(line, comments=True)
        result = run_cli(*arguments, *get_budget_flags(arguments, is_output_documented))
        assert result.exit_code == 0, f"{line}\n{result.stderr}"
        output += PROGRESS_LINE.sub("", result.stderr) + result.stdout
    return output


def replace_search_results(text):
    for pattern, replacement in SEARCH_MASKS:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text


def assert_contains_excerpt(output, excerpt):
    """Each run of lines between the `...` lines of `excerpt` must occur in `output`, in the same order."""
    remaining_output = "\n" + output
    for section in re.split(r"^ *\.\.\.\n", excerpt, flags=re.MULTILINE):
        _, found, after = remaining_output.partition("\n" + section)
        assert found, f"The page shows:\n{section}\nThe command printed:\n{output}"
        remaining_output = "\n" + after


@pytest.mark.parametrize("page_name", ["tutorial.md", "command-line.md", "files.md"])
def test_documented_commands_succeed_and_print_documented_output(run_cli, examples, tmp_path, page_name):
    shutil.copytree(examples / "data", tmp_path / "examples" / "data")
    page_examples = parse_examples(page_name)
    assert page_examples
    for script, excerpt in page_examples:
        if not script.startswith("symnagp"):
            subprocess.run(script, shell=True, check=True)
            continue
        output = run_script(run_cli, script, is_output_documented=excerpt is not None)
        if excerpt is None:
            continue
        if "--formula" in script:  # no search is involved
            assert_contains_excerpt(output, excerpt)
        else:
            assert_contains_excerpt(replace_search_results(output), replace_search_results(excerpt))


@pytest.mark.parametrize("command", ["fit", "predict", "export", "plot"])
def test_every_flag_is_documented(command):
    text = read_page("command-line.md") + read_page("files.md")
    parameters = typer.main.get_command(app).commands[command].params
    flags = [name for parameter in parameters for name in parameter.opts if name.startswith("-")]
    assert [flag for flag in flags if not re.search(rf"`{flag}\b", text)] == []


def test_documented_json_keys_match_report(run_cli, table):
    json_section = read_page("command-line.md").split("### JSON")[1].split("\n## ")[0]
    first_cells = re.findall(r"^\| (`.*?) \|", json_section, re.MULTILINE)
    documented_keys = set(re.findall(r"`(\w+)`", "".join(first_cells)))
    report = run_cli("fit", "table.csv", "--formula", "k*a/b", "--json").parse_json()
    assert documented_keys == set(report)
    assert [key for key in report["rows"] if f"`{key}`" not in json_section] == []
