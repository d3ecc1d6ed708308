"""From the text of one file to its top-level items: tokens, then layout, then the grammar, then the syntax tree."""

from __future__ import annotations

from contextlib import suppress
from functools import cache

from lark import Lark, ParseTree, Token, UnexpectedToken
from platformdirs import user_cache_path

from hamlang.errors import HamError, Source
from hamlang.parsing import hints, layout
from hamlang.parsing.builder import Import, Item, Setting, build

__all__ = ["Import", "Item", "Setting", "parse_file"]


def parse_file(source: Source) -> tuple[list[Item], list[HamError]]:
    """The items that are well formed, and the first fault of each that is not."""
    items, faults = [], []
    for lines in layout.items(source, _parser().lex(source.text, dont_ignore=True)):
        try:
            items.append(build(source, _parse_item(source, layout.marked(source, lines))))
        except HamError as fault:
            faults.append(fault)
    return items, faults


def _parse_item(source: Source, tokens: list[Token]) -> ParseTree:
    parser = _parser().parse_interactive()
    for position, token in enumerate([*tokens, Token.new_borrow_pos("$END", "", tokens[-1])]):
        try:
            tree = parser.feed_token(token)
        except UnexpectedToken as error:
            raise hints.explain(source, tokens[:position], token, error.expected) from None
    return tree


@cache
def _parser() -> Lark:
    """Building the tables takes longer than all the rest of a check, so lark keeps them on disk where it can."""
    folder = user_cache_path("hamrun")
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    tables = str(folder / "grammar.cache")
    return Lark.open_from_package(
        __name__, "ham.lark", parser="lalr", lexer="basic", propagate_positions=True, cache=tables
    )
