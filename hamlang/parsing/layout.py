"""Python's rules of layout: logical lines, indentation, and words that are keywords only where they begin something."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import TypeAlias

from lark import Token

from hamlang import limits
from hamlang.errors import HamError, Source
from hamlang.parsing.tokens import check_characters, place_of

Line: TypeAlias = list[Token]
"""A logical line, with its closing newline."""

ITEM_KEYWORDS = {
    "machine": "_MACHINE",
    "const": "_CONST",
    "import": "_IMPORT",
    "domain": "DOMAIN",
    "learner": "LEARNER",
    "train": "TRAIN",
}
_BLOCK_KEYWORDS = {"until": "_UNTIL", "parallel": "_PARALLEL"}
_CLOSERS = {"(": ")", "[": "]"}
_MACHINE_HEADER = re.compile(r"machine[ \t]+\w+[ \t]*\(")
_TERM_STARTS = {"NAME", "NUMBER", "STRING", "TRUE", "FALSE", "NONE", "NOT", "LPAR", "LSQB", "MINUS", "TILDE"}
_STATEMENT_ENDS = {"_NEWLINE", "SEMICOLON"}


def items(source: Source, tokens: Iterable[Token]) -> Iterator[list[Line]]:
    """Each line that starts at the margin, with the indented ones under it."""
    item: list[Line] = []
    for line in _logical_lines(source, tokens):
        if item and not _margin(source, line):
            yield item
            item = []
        item.append(line)
    if item:
        yield item


def marked(source: Source, lines: list[Line]) -> list[Token]:
    """An item's tokens as the grammar wants them, with indents, dedents and keywords."""
    levels = [""]
    tokens: list[Token] = []
    for line in lines:
        _check_line(source, line)
        tokens += (Token.new_borrow_pos(kind, "", line[0]) for kind in _change_level(source, line, levels))
        tokens += _with_statement_keywords(line if levels[-1] else _with_item_keyword(line))
    return tokens + [Token.new_borrow_pos("_DEDENT", "", tokens[-1]) for _ in levels[1:]]


def _logical_lines(source: Source, tokens: Iterable[Token]) -> Iterator[Line]:
    line: Line = []
    depth = 0
    for token in tokens:
        if token.type == "_NEWLINE":
            # A bracket that is left open must not hide the faults of the machines below it.
            if line and (depth <= 0 or _MACHINE_HEADER.match(source.text, token.end_pos or 0)):
                yield _closed(line)
                line, depth = [], 0
        elif token.type != "BLANK":
            line.append(token)
            depth += _nesting(token)
    if line:
        yield _closed(line)


def _closed(line: Line) -> Line:
    last = line[-1]
    return [*line, Token("_NEWLINE", "\n", last.end_pos, last.end_line, last.end_column)]


def _nesting(token: Token) -> int:
    return (token.value in _CLOSERS) - (token.value in _CLOSERS.values())


def _check_line(source: Source, line: Line) -> None:
    opened: list[Token] = []
    for token in line:
        check_characters(source, token)
        if token.type == "STRING" and token[-1] not in "'\"":
            raise HamError("this string is never closed", place_of(source, token))
        if _nesting(token) > 0:
            opened.append(token)
            if len(opened) > limits.SYNTAX_NESTING:
                raise HamError(f"brackets are limited to {limits.SYNTAX_NESTING} levels", place_of(source, token))
        elif _nesting(token) < 0:
            if not opened:
                raise HamError(f"this '{token}' closes nothing", place_of(source, token))
            if _CLOSERS[(opener := opened.pop()).value] != token:
                message = f"this '{token}' does not match the '{opener}' on line {opener.line}"
                raise HamError(message, place_of(source, token))
    if opened:
        raise HamError(f"this '{opened[-1]}' is never closed", place_of(source, opened[-1]))


def _margin(source: Source, line: Line) -> str:
    start = place_of(source, line[0])
    return source.lines[start.line - 1][: start.column - 1].rpartition("\f")[2]


def _change_level(source: Source, line: Line, levels: list[str]) -> Iterator[str]:
    """Moves the stack of margins to this line's. As in Python, the outcome may not depend on the width of a tab."""
    margin = _margin(source, line)

    def against(level: str) -> int:
        wide, narrow = (len(margin.expandtabs(size)) - len(level.expandtabs(size)) for size in (8, 1))
        if (wide > 0, wide < 0) != (narrow > 0, narrow < 0):
            message = "tabs and spaces are mixed so that this line's depth is ambiguous; indent with one or the other"
            raise HamError(message, place_of(source, line[0]))
        return wide

    if against(levels[-1]) > 0:
        levels.append(margin)
        yield "_INDENT"
    while against(levels[-1]) < 0:
        levels.pop()
        yield "_DEDENT"
    if against(levels[-1]):
        raise HamError("this line's indentation matches no enclosing block", place_of(source, line[0]))


def _with_item_keyword(line: Line) -> Line:
    first, *rest = line
    if first not in ITEM_KEYWORDS:
        return line
    if first in ("domain", "learner") and rest[0].type == "NAME":
        # In `maxq-0`, the hyphen is part of the name.
        parts = rest[:1]
        for token in takewhile(lambda token: re.fullmatch(r"[\w-]+", token), rest[1:]):
            if token.start_pos == parts[-1].end_pos:
                parts.append(token)
        rest[: len(parts)] = [rest[0].update("WORD", "".join(parts))]
    return [first.update(ITEM_KEYWORDS[first]), *rest]


def _with_statement_keywords(line: Line) -> Line:
    line = list(line)
    starts, depth = [0], 0
    for position, token in enumerate(line):
        depth += _nesting(token)
        if depth == 0 and token in (":", ";"):
            starts.append(position + 1)

    def leads(position: int, word: str) -> bool:
        return line[position] == word and line[position + 1].type in _TERM_STARTS | _STATEMENT_ENDS

    has_colon = len(starts) > 1 and line[starts[1] - 1] == ":"
    if line[0] in _BLOCK_KEYWORDS and (has_colon or line[1].type in ("NAME", "NOT")):
        line[0] = line[0].update(_BLOCK_KEYWORDS[line[0]])
    for start in starts:
        if leads(start, "given"):
            line[start] = line[start].update("_GIVEN")
            if leads(start + 1, "after"):
                line[start + 1] = line[start + 1].update("AFTER")
    return line
