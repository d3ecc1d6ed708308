"""The syntax tree. Two nodes are equal when they say the same thing, wherever they stand."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias, dataclass_transform

from hamlang.errors import Place, Source
from hamlang.values import Value


@dataclass_transform(frozen_default=True, eq_default=False)
class _Record:
    """Makes each subclass a dataclass. Generating all its methods for every kind of node would take a tenth of the
    time of `hamrun check`, so they share these, and it is the type checker that keeps them frozen.
    """

    def __init_subclass__(cls) -> None:
        cls.__doc__ = cls.__doc__ or cls.__name__  # Or one is generated too.
        dataclass(cls, eq=False, repr=False)

    def _said(self) -> tuple[object, ...]:
        return tuple(value for name, value in vars(self).items() if name != "place")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._said() == other._said()

    def __hash__(self) -> int:
        return hash(self._said())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self._said()))})"


class Node(_Record):
    place: Place


class Literal(Node):
    value: Value


class Name(Node):
    name: str


class Operation(Node):
    """An entry of `operators.OPERATORS` on its operands. List displays and tuples are the operator "list"."""

    operator: str
    operands: tuple[Expression, ...]


class Chain(Node):
    """Two or more comparisons in a row, as in `a < b <= c`. A single one is an `Operation`."""

    operators: tuple[str, ...]
    operands: tuple[Expression, ...]


class Logical(Node):
    operator: str  # "and" or "or"
    left: Expression
    right: Expression


class Conditional(Node):
    condition: Expression
    if_true: Expression
    if_false: Expression


class Keyword(Node):
    name: str
    value: Expression


class Call(Node):
    """A call of a machine, a sensor, an action or a built-in function."""

    name: str
    arguments: tuple[Expression, ...]
    keywords: tuple[Keyword, ...] = ()


class Choose(Node):
    """With a single alternative, that is a list, and the choice is among its elements.

    With none, it is of a real between `low` and `high`, or of a list of reals.
    """

    alternatives: tuple[Expression, ...]
    label: str | None = None
    default: Expression | None = None
    low: Expression | None = None
    high: Expression | None = None

    def label_in(self, machine: str) -> str:
        """What all output calls it."""
        return self.label or f"{machine}:{self.place.line}"


Expression: TypeAlias = Literal | Name | Operation | Chain | Logical | Conditional | Call | Choose


class Unpack(Node):
    targets: tuple[Target, ...]


Target: TypeAlias = Name | Unpack


class Assign(Node):
    """`a = b = value`. The parser spells `x += 1` as `x = x + 1`."""

    targets: tuple[Target, ...]
    value: Expression


class Evaluate(Node):
    value: Expression


class Branch(Node):
    condition: Expression
    body: Block


class If(Node):
    branches: tuple[Branch, ...]  # the `if` and each `elif`
    otherwise: Block = ()


class While(Node):
    condition: Expression
    body: Block


class For(Node):
    target: Target
    elements: Expression
    body: Block


class Until(Node):
    condition: Expression
    body: Block


class Parallel(Node):
    target: Name
    elements: Expression
    body: Block


class Return(Node):
    value: Expression | None = None


class Assert(Node):
    condition: Expression
    message: Expression | None = None


class Break(Node):
    pass


class Continue(Node):
    pass


class Pass(Node):
    pass


Statement: TypeAlias = (
    Assign | Evaluate | If | While | For | Until | Parallel | Return | Assert | Break | Continue | Pass
)
Block: TypeAlias = tuple[Statement, ...]


class Given(Node):
    """A `given` or `given after` line. Each term is a key, or a `Call` of `tiles`."""

    terms: tuple[Expression, ...]


class Machine(Node):
    name: str
    parameters: tuple[Name, ...]
    body: Block
    given: Given | None = None
    given_after: Given | None = None


class Declaration(Node):
    """A `domain` or `learner` line. A quoted name is a file, relative to the program."""

    name: str
    options: tuple[Keyword, ...] = ()
    quoted: bool = False


class Const(Node):
    name: str
    value: Expression


@dataclass(frozen=True)
class Program:
    """A file with all that it imports. `sources` has the main file first, under paths relative to that one's folder."""

    sources: Mapping[str, Source]
    domain: Declaration
    learner: Declaration | None
    budget: Declaration | None  # `train(steps=...)`: how long to learn when the command does not say
    consts: tuple[Const, ...]
    machines: tuple[Machine, ...]
    helper_files: Mapping[str, Place]  # the Python files among `sources` that it imports, and where

    @property
    def calls(self) -> list[Call]:
        return [node for machine in self.machines for node in walk(machine) if isinstance(node, Call)]


def children(node: Node) -> list[Node]:
    """The nodes directly inside this one, in the order of its fields."""
    found = []
    for value in vars(node).values():
        if isinstance(value, Node):
            found.append(value)
        elif isinstance(value, tuple):
            found += [child for child in value if isinstance(child, Node)]
    return found


def walk(node: Node) -> Iterator[Node]:
    """This node and all that are inside it, each before its children."""
    pending = [node]
    while pending:
        yield (current := pending.pop())
        pending += children(current)[::-1]


def names_in(node: Node) -> list[str]:
    """The variables and constants that are mentioned in this node."""
    return [inner.name for inner in walk(node) if isinstance(inner, Name)]
