"""Escaping of users' text for display.

This module imports nothing, because the command prints warnings and errors with it while a library is partly imported.
"""


def escape_control_characters(text: str) -> str:
    """Replace newlines, terminal escape codes and other unprintable characters in `text` with backslash escapes."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
