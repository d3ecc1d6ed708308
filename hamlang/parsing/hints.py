"""Words for a token that the grammar did not expect."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import takewhile

from lark import Token

from hamlang.errors import HamError, Source, suggestion
from hamlang.parsing.layout import ITEM_KEYWORDS
from hamlang.parsing.tokens import place_of

_NO_EXCEPTIONS = "there are no exceptions; 'assert condition, message' stops a run"
_NO_GLOBALS = "variables belong to one machine: pass values as arguments, or use 'const'"
_FOREIGN_WORDS = {
    "def": "there is no 'def': write 'machine Name(...):' at the top level",
    "class": "there are no classes: a program is made of machines",
    "lambda": "there is no 'lambda': write a machine that returns the value",
    "is": "there is no 'is': compare with '==' or '!='",
    "from": "there is no 'from': write import \"file.ham\"",
    "try": _NO_EXCEPTIONS,
    "except": _NO_EXCEPTIONS,
    "raise": _NO_EXCEPTIONS,
    "global": _NO_GLOBALS,
    "nonlocal": _NO_GLOBALS,
    **{word: f"there is no '{word}' in this language" for word in ("async", "await", "del", "with", "yield")},
}
_FOREIGN_PAIRS = {
    ("&", "&"): "write 'and' in place of '&&'",
    ("|", "|"): "write 'or' in place of '||'",
    ("else", "if"): "write 'elif' in place of 'else if'",
    (":", "="): "there is no ':=': assign in a statement of its own",
    ("<", ">"): "write '!=' in place of '<>'",
}
_ITEM_FORMS = {
    "_MACHINE": "a machine begins 'machine Name(a, b):', with plain names for parameters and no types",
    "_CONST": "a constant is written 'const NAME = value'",
    "_IMPORT": 'an import is written import "file.ham"',
    "DOMAIN": "a domain is written 'domain name(option=value, ...)'",
    "LEARNER": "a learner is written 'learner name(option=value, ...)'",
    "TRAIN": "a budget is written 'train(episodes=N)' or 'train(steps=N)'",
}
_STATEMENT_WORDS = ("if", "elif", "while", "for", "until", "parallel", "given", "return", "assert")
_LAYOUT = {"_NEWLINE", "_INDENT", "_DEDENT"}


def explain(source: Source, before: Sequence[Token], token: Token, expected: Collection[str]) -> HamError:
    """The fault at `token`, which came after the tokens `before` where one of the kinds `expected` had to."""
    if "_INDENT" in expected:
        return HamError("expected an indented block after this line", place_of(source, before[-2]))
    line = [*takewhile(lambda earlier: earlier.type not in _LAYOUT, reversed(before))][::-1]
    culprit, message = _foreign(line, token) or _misplaced(line, token, expected) or _unexpected(line, token, expected)
    return HamError(message, place_of(source, culprit))


def _foreign(line: list[Token], token: Token) -> tuple[Token, str] | None:
    """Python, or C, that this language lacks."""
    for word in (token, *line[-1:]):
        if word in _FOREIGN_WORDS:
            return word, _FOREIGN_WORDS[word]
    if line and line[-1] == "print":
        return line[-1], "print needs parentheses: print(x)"
    if line and (pair := (line[-1].value, token.value)) in _FOREIGN_PAIRS:
        return line[-1], _FOREIGN_PAIRS[pair]
    if token == "for" and line and line[-1] != ":":
        return token, "there are no comprehensions: build the list in a loop, with xs += [x]"
    return None


def _misplaced(line: list[Token], token: Token, expected: Collection[str]) -> tuple[Token, str] | None:
    """A line that stands where its kind cannot."""
    if token.type == "_INDENT":
        return token, "unexpected indentation"
    if "_MACHINE" in expected:
        kinds = "machine, const, import, domain, learner or train"
        return token, f"a line at the top level begins with {kinds}{suggestion(token, ITEM_KEYWORDS)}"
    if token == "else" and not line:
        return token, "this 'else' follows no 'if'; loops have no 'else'"
    if len(line) == 1 and line[0].type == "NAME":
        if line[0] in ITEM_KEYWORDS:
            return line[0], f"'{line[0]}' belongs at the top level, with no indentation"
        if token.type == "NAME" and (nearest := suggestion(line[0], set(_STATEMENT_WORDS) - {line[0].value})):
            return line[0], f"no statement begins with '{line[0]}'{nearest}"
    return None


def _unexpected(line: list[Token], token: Token, expected: Collection[str]) -> tuple[Token, str]:
    found = "end of line" if token.type in _LAYOUT else "string" if token.type == "STRING" else f"'{token}'"
    first = line[0].type if line else ""
    in_header = first in ("IF", "ELIF", "ELSE", "WHILE", "FOR", "_UNTIL", "_PARALLEL", "_MACHINE")
    if in_header and token.type == "_NEWLINE" and "COLON" in expected and ":" not in line:
        return token, "expected ':' at the end of this line"
    if first in _ITEM_FORMS and "NUMBER" not in expected and ":" not in line:
        return token, f"unexpected {found}: {_ITEM_FORMS[first]}"
    if token == "=" and (in_header or first == "ASSERT"):
        return token, "unexpected '='; to compare, write '=='"
    if "NUMBER" in expected and line:
        return token, f"unexpected {found}: expected a value"
    return token, f"unexpected {found}"
