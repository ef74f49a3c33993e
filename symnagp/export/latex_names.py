"""Typesetting of column names in math mode, for pdflatex with only amsmath and for MathJax in notebooks."""

import re
import unicodedata
from collections import Counter

from symnagp.data.labels import Indicator
from symnagp.export.escaping import escape_control_characters
from symnagp.export.spec import ExportSpec

MAX_NAME_LENGTH = 24  # a longer name gets a placeholder symbol and a line in the legend

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi "
    "omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_GREEK_LETTERS = dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", _GREEK_NAMES.split(), strict=True))
_ACCENT_COMMANDS = {
    "\u0300": "grave", "\u0301": "acute", "\u0302": "hat", "\u0303": "tilde", "\u0304": "bar",
    "\u0306": "breve", "\u0307": "dot", "\u0308": "ddot", "\u030a": "mathring", "\u030c": "check",
}  # fmt: skip
_CHARACTER_ESCAPES = {
    **{character: character for character in "()[]./|@?!"},
    **{character: f"{{{character}}}" for character in "+*=<>,;:"},  # without the spacing of an operator
    **{character: "\\" + character for character in "#$%&_{} "},
    **{character: rf"\text{{{character}}}" for character in "-'`"},
    **{letter: rf"{{\{name}}}" for letter, name in _GREEK_LETTERS.items()},
    "\\": r"{\backslash}", "^": r"\hat{\ }", "~": r"{\sim}", '"': r"\texttt{\char34}",
    "\N{MICRO SIGN}": r"{\mu}", "\N{OHM SIGN}": r"{\Omega}", "\N{INCREMENT}": r"{\Delta}", "°": r"{}^{\circ}",
    "²": "{}^{2}", "³": "{}^{3}", "·": r"{\cdot}", "×": r"{\times}", "±": r"{\pm}", "–": r"\text{--}",
    "ß": r"\text{\ss}", "ø": r"\text{\o}", "Ø": r"\text{\O}", "æ": r"\text{\ae}", "ç": r"\text{\c{c}}",
}  # fmt: skip
# Matches a name that could be misread as part of the formula.
_AMBIGUOUS_NAME_PATTERN = re.compile(r"^\W|^\d|^π$|[-+*/=^<>,|±×·–]")
_SUBSCRIPTED_NAME_PATTERN = re.compile(r"(?P<stem>[^\W\d_]+)(?:_(?P<subscript>[^\W_]+)|(?P<digits>[0-9]+))?")


def assign_latex_symbols(spec: ExportSpec) -> tuple[dict[int, str], list[int]]:
    """Return a distinct LaTeX symbol for each column index, and the columns whose symbol is a placeholder.

    The result does not depend on which columns the formula reads, so all the formulas of a front use the same symbols.
    """
    candidates = [_list_candidates(spec, column) for column in range(len(spec.symbols))]
    latex_symbols: dict[int, str] = {}
    used_symbols = {r"\pi"}
    for preference in range(max(map(len, candidates), default=0)):
        requests = {
            column: options[preference]
            for column, options in enumerate(candidates)
            if column not in latex_symbols and preference < len(options)
        }
        request_counts = Counter(requests.values())
        for column, symbol in requests.items():
            # A contested symbol goes to the first column that has no other candidate.
            has_fallback = candidates[column][-1] != symbol
            is_contested = request_counts[symbol] > 1
            if symbol not in used_symbols and not (is_contested and has_fallback):
                latex_symbols[column] = symbol
                used_symbols.add(symbol)

    placeholder_columns = [column for column in range(len(candidates)) if column not in latex_symbols]
    if target_symbol := _format_math_symbol(spec.target):
        used_symbols.add(target_symbol)
    for column in placeholder_columns:
        latex_symbols[column] = _make_placeholder(column, used_symbols)
    return latex_symbols, placeholder_columns


def format_upright(text: str) -> str:
    """Typeset `text` verbatim in upright type. A character that pdflatex lacks is shown as its Python escape."""
    supported_text = "".join(
        character if _format_character(character) else ascii(character)[1:-1]
        for character in escape_control_characters(text)
    )
    return r"\mathrm{" + "".join(_format_character(character) or "" for character in supported_text) + "}"


def format_indicator(indicator: Indicator) -> str:
    """Typeset `indicator` as an Iverson bracket."""
    return f"[{format_upright(indicator.source)} = {format_upright(indicator.label)}]"


def _make_placeholder(column: int, used_symbols: set[str]) -> str:
    """Return x with the column's number as its subscript, and as many primes as keep it out of `used_symbols`."""
    primes = ""
    while (symbol := f"x{primes}_{{{column + 1}}}") in used_symbols:
        primes += "'"
    return symbol


def _list_candidates(spec: ExportSpec, column: int) -> list[str]:
    """Return the possible symbols for `column`, from the most mathematical to the most literal.

    The list is empty if the name is empty, is too long or has a character that cannot be typeset.
    """
    name = spec.symbol_names[column]
    if not 0 < len(name) <= MAX_NAME_LENGTH or not all(map(_format_character, name)):
        return []

    candidates = []
    indicator = spec.schema.get_indicator(column)
    is_renamed = name != spec.schema.names[column]
    if indicator and not is_renamed:
        candidates.append(format_indicator(indicator))
    elif math_symbol := _format_math_symbol(name):
        candidates.append(math_symbol)

    if _AMBIGUOUS_NAME_PATTERN.search(name):
        candidates.append(f"[{format_upright(name)}]")
    elif name == "\N{MICRO SIGN}":
        candidates.append(r"\text{\textmu}")
    elif name not in _GREEK_LETTERS:
        candidates.append(format_upright(name))
    return candidates


def _format_math_symbol(name: str) -> str | None:
    """Typeset a Latin or Greek letter with an optional subscript (x, theta, m1, T_in, ε_0); None for other names."""
    match = _SUBSCRIPTED_NAME_PATTERN.fullmatch(name)
    if match is None:
        return None
    letter = _format_letter(match["stem"])
    subscript = match["subscript"] or match["digits"]
    if letter is None or subscript is None:
        return letter
    if not (subscript.isascii() and subscript.isdigit()):
        subscript = _format_letter(subscript) or format_upright(subscript)
    return f"{letter}_{{{subscript}}}"


def _format_letter(text: str) -> str | None:
    """Typeset one ASCII character, one Greek letter or the name of a Greek letter; None for any other `text`."""
    name = _GREEK_LETTERS.get(text.replace("\N{MICRO SIGN}", "μ"), text)
    if name in _GREEK_LETTERS.values():
        return "\\" + name
    return name if len(name) == 1 and name.isascii() else None


def _format_character(character: str) -> str | None:
    """Return the math-mode LaTeX for `character`, or None if pdflatex cannot typeset it."""
    if character.isascii() and character.isalnum():
        return character
    decomposed = unicodedata.normalize("NFD", character)
    base, accent = decomposed[0], decomposed[1:]
    if base.isascii() and accent in _ACCENT_COMMANDS:
        return rf"\{_ACCENT_COMMANDS[accent]}{{{base}}}"
    return _CHARACTER_ESCAPES.get(character)
