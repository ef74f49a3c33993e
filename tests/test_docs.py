"""The Python examples of the README and the manual print what the pages show, and their links resolve.

The `python` blocks of a page run from the top down, in one namespace. A `text` block directly after one is its whole
output, with each warning as a line of `Category: message`. In that output `...` stands for any text within a line.
A page shows only output that is the same on every CPU, so not a formula that a search finds on noisy data.

tests/cli/test_documented_commands.py checks the `sh` blocks.
"""

import io
import re
import shutil
import warnings
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import matplotlib
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CODE_BLOCK = re.compile(r"^```(?P<language>\w*)\n(?P<content>.*?)^```$", re.DOTALL | re.MULTILINE)
EXAMPLE = re.compile(r"^```python\n(?P<code>.*?)^```$(?:\s*^```text\n(?P<output>.*?)^```$)?", re.DOTALL | re.MULTILINE)
PRINT_WITH_COMMENT = re.compile(r"\bprint\(.*\) +#.*")
INLINE_CODE = re.compile(r"(`+).+?\1")
LINK_TARGET = re.compile(r"\]\(([^)\s]+)\)")
HEADING = re.compile(r"^#+ (.+)$", re.MULTILINE)

# So that a mistyped fence cannot disable a check unnoticed. Update the count when you add an output to a page.
OUTPUT_COUNTS = {
    "README.md": 1,
    "coming-from.md": 1,
    "exports.md": 4,
    "models.md": 4,
    "paper-methods.md": 1,
    "prior-knowledge.md": 3,
    "python.md": 1,
}


class Example(NamedTuple):
    line_number: int  # of the opening fence
    code: str
    expected_output: str | None


def read_page(page):
    return page.read_text(encoding="utf-8")


def parse_examples(text):
    return [
        Example(text.count("\n", 0, match.start()) + 1, match["code"], match["output"])
        for match in EXAMPLE.finditer(text)
    ]


def count_outputs(text):
    return sum(example.expected_output is not None for example in parse_examples(text))


def print_warning(message, category, *_location):
    print(f"{category.__name__}: {message}")


def run_and_capture_output(code, namespace):
    with redirect_stdout(io.StringIO()) as output, warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.simplefilter("always", RuntimeWarning)
        warnings.filterwarnings("ignore", category=DeprecationWarning)
        warnings.showwarning = print_warning
        exec(code, namespace)
    return output.getvalue()


def is_expected_output(expected_output, output):
    pattern = ".*".join(re.escape(part) for part in expected_output.split("..."))
    return re.fullmatch(pattern, output) is not None


def run_examples(page):
    namespace = {"__name__": "__main__"}
    for line_number, source, expected_output in parse_examples(read_page(page)):
        location = f"{page.name}:{line_number}"
        assert not PRINT_WITH_COMMENT.search(source), f"{location}: show output in a text block, not in a comment"
        code = compile("\n" * line_number + source, page, "exec")  # so that a traceback has the page's line numbers
        if expected_output is None:
            exec(code, namespace)
            continue
        assert expected_output.strip(". \n"), f"{location}: the text block is empty or matches any output"
        output = run_and_capture_output(code, namespace)
        assert is_expected_output(expected_output, output), f"{location} shows:\n{expected_output}It printed:\n{output}"


def list_anchors(page):
    """The anchors that GitHub generates for the headings of `page`."""
    headings = HEADING.findall(CODE_BLOCK.sub("", read_page(page)))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def list_relative_links(page):
    prose = INLINE_CODE.sub("", CODE_BLOCK.sub("", read_page(page)))
    return [link for link in LINK_TARGET.findall(prose) if not urlsplit(link).scheme]


def is_link_resolved(page, link):
    path, _, anchor = unquote(link).partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in list_anchors(target))


def get_page_name(page):
    return page.name


PAGES_WITH_EXAMPLES = [page for page in PAGES if parse_examples(read_page(page))]


@pytest.mark.parametrize("page", PAGES_WITH_EXAMPLES, ids=get_page_name)
def test_python_examples_run_and_print_documented_output(page, examples, tmp_path, monkeypatch):
    shutil.copytree(examples / "data", tmp_path / "examples" / "data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    matplotlib.use("agg")
    run_examples(page)


@pytest.mark.parametrize("page", PAGES_WITH_EXAMPLES, ids=get_page_name)
def test_every_python_and_text_block_belongs_to_an_example(page):
    text = read_page(page)
    block_counts = Counter(block["language"] for block in CODE_BLOCK.finditer(text))
    assert text.count("```") == 2 * block_counts.total()
    assert set(block_counts) <= {"python", "text", "sh", "c", "mermaid"}
    assert block_counts["python"] == len(parse_examples(text))
    assert block_counts["text"] == count_outputs(text)


def test_pages_have_expected_output_counts():
    counts = {page.name: count_outputs(read_page(page)) for page in PAGES}
    assert {name: count for name, count in counts.items() if count} == OUTPUT_COUNTS


@pytest.mark.parametrize("page", PAGES, ids=get_page_name)
def test_relative_links_and_anchors_resolve(page):
    assert [link for link in list_relative_links(page) if not is_link_resolved(page, link)] == []


def test_readme_links_to_every_page():
    readme, *manual_pages = PAGES
    linked_paths = {ROOT / link for link in list_relative_links(readme)}
    assert manual_pages
    assert set(manual_pages) <= linked_paths


def write_example_page(directory, code, output):
    page = directory / "page.md"
    page.write_text(f"```python\nimport warnings\n{code}\n```\n\n```text\n{output}\n```\n", encoding="utf-8")
    return page


@pytest.mark.parametrize(
    ("code", "output"),
    [
        pytest.param("print(1 / 3)", "0.333...", id="ellipsis"),
        pytest.param("warnings.warn('x is 0', RuntimeWarning); print(1)", "RuntimeWarning: x is 0\n1", id="warning"),
    ],
)
def test_run_examples_accepts_correct_output(tmp_path, code, output):
    run_examples(write_example_page(tmp_path, code, output))


@pytest.mark.parametrize(
    ("code", "output"),
    [
        pytest.param("print(1.5)", "1.6", id="wrong_digit"),
        pytest.param("print(1.55)", "1.5", id="missing_digit"),
        pytest.param("print(105)", "1.5", id="regex_metacharacter"),
        pytest.param("print(1); print(2)", "1...", id="missing_line"),
        pytest.param("pass", "1", id="nothing_printed"),
        pytest.param("print(1)", "...", id="only_ellipsis"),
        pytest.param("print(1)", "UserWarning: x is 0\n1", id="warning_not_issued"),
        pytest.param("warnings.warn('x is 0'); print(1)", "1", id="warning_not_shown"),
        pytest.param("print(1)  # 2", "1", id="output_in_comment"),
    ],
)
def test_run_examples_rejects_wrong_or_unchecked_output(tmp_path, code, output):
    with pytest.raises(AssertionError, match=r"page\.md:1\b"):
        run_examples(write_example_page(tmp_path, code, output))


def test_is_link_resolved_rejects_missing_file_and_anchor(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("## The paper's `k`, again\n\n```sh\n# comment\n```\n", encoding="utf-8")
    links = ["page.md", "#the-papers-k-again", "page.md#the-papers-k-again", "other.md", "page.md#other", "#comment"]
    assert [link for link in links if not is_link_resolved(page, link)] == ["other.md", "page.md#other", "#comment"]
