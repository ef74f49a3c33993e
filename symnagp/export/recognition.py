"""Recognizing an exported file, which another export may replace.

Source code has a header comment. A formula has no marker, so it is recognized by its syntax.
"""

import re
from pathlib import Path

from symnagp.expression.operators import OPERATORS, PROTECTED_DIVISION
from symnagp.output.kinds import read_head, read_leading_rows

_WORKBOOK_SHEET_NAMES = ["Model", "Rows"]
_WORKBOOK_ROW_COUNT = 2  # of the last sheet; more rows are the user's data

_START_PATTERN = re.compile(
    r"\W*A model exported by symnagp\."  # source code
    r"|=[^\n=][^\n]*\Z"  # a cell formula
    r"|size  [^\n]*formula\n"  # a front as text
    r"|\\noindent\\begin\{tabular\}\{rrrl\}\n[^\n]* Size & RMSE & "  # a front in LaTeX
    r"|\\begin\{aligned\}\[t\]\n&.*\\end\{aligned\}\Z",  # a LaTeX formula with line breaks or a legend
    re.DOTALL,
)

_SYMPY_FUNCTION_NAMES = ("Abs", "Min", "Max", "sign", "real_root", "Piecewise", "Lambda")
_FUNCTION_NAMES = {*OPERATORS, PROTECTED_DIVISION.name, *_SYMPY_FUNCTION_NAMES}
_QUOTED_NAME_PATTERN = re.compile(r"""(?:`[^`\n]*(?:`|\Z))+|Symbol\((['"])(?:\\.|(?!\1).)*+\1\)""")
_CALLED_NAME_PATTERN = re.compile(r"\b(\w+)\(")
# Punctuation that no formula has, two operands with no operator between them, or a comma outside a call.
_NON_FORMULA_PATTERN = re.compile(r"""[\0-\x1f\ufffd!"#$%&':;>?@[\\\]^{|}~]|(?<!<)=|\w +-?\w|^[^(]*,""")
_PATH_OR_DATE_PATTERN = re.compile(r"^[./]|\d-\d|\b[^\W\d]\w*\.\w")
_OPERATOR_OR_NUMBER_PATTERN = re.compile(r"[*/(]| [-+] |^-|^[\d.e+-]+$")

_LATEX_GROUP = r"\{(?:\\.|[^\\{}]|\{(?:\\.|[^\\{}]|\{[^{}]*\})*+\})*+\}"  # at most three levels of braces
_LATEX_NAME = rf"\\(?:mathrm|text|operatorname){_LATEX_GROUP}"
_LATEX_ALIGNMENT = r"\\begin\{aligned\}\n&|\\\\\n&|\n\\end\{aligned\}"
_LATEX_SYNTAX_PATTERN = re.compile(r"\\|[_^]\{| [-+] |^[A-Za-z]$")
_LATEX_MARKUP_PATTERN = re.compile(rf"{_LATEX_NAME}(?: = {_LATEX_NAME})?|{_LATEX_ALIGNMENT}|\\[A-Za-z]+|\\[,; ]|, ")
_LATEX_REMAINDER_PATTERN = re.compile(r"(?:[A-Za-z](?! *[A-Za-z])|[-+/\d. ^_'|(){}[\]])*+")  # it has no words


def is_exported_file(path: Path) -> bool:
    """Whether `path` has the content of an export, in any format."""
    if rows := read_leading_rows(path, _WORKBOOK_SHEET_NAMES, _WORKBOOK_ROW_COUNT + 1):
        return len(rows) <= _WORKBOOK_ROW_COUNT
    text = read_text_head(path)
    return _START_PATTERN.match(text) is not None or _is_text_formula(text) or _is_latex_formula(text)


def read_text_head(path: Path) -> str:
    """The start of the text in `path`, with line feeds and without surrounding whitespace."""
    return read_head(path).decode(errors="replace").replace("\r\n", "\n").strip()


def _is_text_formula(text: str) -> bool:
    """Whether `text` is a formula as `to_text` or `to_sympy` prints it. A single unquoted word is not."""
    text = _QUOTED_NAME_PATTERN.sub("(x)", text)
    if _NON_FORMULA_PATTERN.search(text) or _PATH_OR_DATE_PATTERN.search(text):
        return False
    if not _OPERATOR_OR_NUMBER_PATTERN.search(text):
        return False
    return _FUNCTION_NAMES.issuperset(_CALLED_NAME_PATTERN.findall(text))


def _is_latex_formula(text: str) -> bool:
    """Whether `text` is a formula as `to_latex` prints it."""
    remainder = _LATEX_MARKUP_PATTERN.sub("{}", text)
    return bool(_LATEX_SYNTAX_PATTERN.search(text) and _LATEX_REMAINDER_PATTERN.fullmatch(remainder))
