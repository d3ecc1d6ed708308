"""What a single token means: its place, and the value of a name, a number or a string."""

from __future__ import annotations

import ast
import re
import unicodedata
import warnings

from lark import Token

from hamlang.errors import HamError, Place, Source

_SURROGATE = re.compile("[\ud800-\udfff]")  # An escape can spell one, but no file or terminal can take it.
_STRAYS = {
    "!": "write 'not' in place of '!'",
    ".": "there are no attributes or methods: call a sensor or a function by its name",
    "{": "there are no dicts or sets, and blocks are marked by indentation; a list is written [a, b]",
    "\\": "a backslash that continues a line must be the last thing on it",
    "?": "a conditional expression is written 'a if condition else b'",
}


def place_of(source: Source, token: Token, offset: int = 0) -> Place:
    assert token.line is not None and token.column is not None
    return Place(source, token.line, token.column + offset)


def check_characters(source: Source, token: Token) -> None:
    """Refuses a character that belongs to no token, or that Python would not take in a name."""
    if token.type == "STRAY" or (token.type == "NAME" and not token.isidentifier()):
        offset = next(i for i, character in enumerate(token) if not ("_" * bool(i) + character).isidentifier())
        character = token[offset]
        title = "" if character.isascii() else f" ({unicodedata.name(character, 'unassigned').lower()})"
        message = _STRAYS.get(character, f"unexpected character {character!r}{title}")
        raise HamError(message, place_of(source, token, offset))


def identifier(token: Token) -> str:
    return unicodedata.normalize("NFKC", token.value)


def number(source: Source, token: Token) -> int | float:
    value = _python_literal(token)
    if not isinstance(value, int | float):
        raise HamError("this is not a valid number", place_of(source, token))
    return value


def string(source: Source, token: Token) -> str:
    value = _python_literal(token)
    if isinstance(value, str) and not _SURROGATE.search(value):
        return value
    quoted = token.lstrip("rubfRUBF")
    prefix = token.removesuffix(quoted).lower()
    if "f" in prefix:
        message = "there are no f-strings; print takes several values: print('x is', x)"
    elif "b" in prefix:
        message = "there are no byte strings"
    elif _python_literal("r" + quoted) is None and "\0" not in quoted:
        message = "this string is never closed"
    else:
        message = "this string has an invalid prefix, escape or character"
    raise HamError(message, place_of(source, token))


def _python_literal(text: str) -> object:
    """What Python reads here, or None."""
    if text.lower().startswith(("f", "rf")):  # It could hold any expression, however deep.
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # An unknown escape keeps its backslash.
            return ast.literal_eval(str(text))
    except (SyntaxError, ValueError, RecursionError):
        return None
