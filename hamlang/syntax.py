"""The syntax tree. Two nodes are equal when they say the same thing, wherever they stand."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from hamlang.errors import Place, Source
from hamlang.values import Value


@dataclass(frozen=True)
class Node:
    place: Place = field(compare=False, repr=False)


@dataclass(frozen=True)
class Literal(Node):
    value: Value


@dataclass(frozen=True)
class Name(Node):
    name: str


@dataclass(frozen=True)
class Operation(Node):
    """An entry of `operators.OPERATORS` on its operands. List displays and tuples are the operator "list"."""

    operator: str
    operands: tuple[Expression, ...]


@dataclass(frozen=True)
class Chain(Node):
    """Two or more comparisons in a row, as in `a < b <= c`. A single one is an `Operation`."""

    operators: tuple[str, ...]
    operands: tuple[Expression, ...]


@dataclass(frozen=True)
class Logical(Node):
    operator: str  # "and" or "or"
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Conditional(Node):
    condition: Expression
    if_true: Expression
    if_false: Expression


@dataclass(frozen=True)
class Keyword(Node):
    name: str
    value: Expression


@dataclass(frozen=True)
class Call(Node):
    """A call of a machine, a sensor, an action or a built-in function."""

    name: str
    arguments: tuple[Expression, ...]
    keywords: tuple[Keyword, ...] = ()


@dataclass(frozen=True)
class Choose(Node):
    """With a single alternative, that is a list, and the choice is among its elements."""

    alternatives: tuple[Expression, ...]
    label: str | None = None
    default: Expression | None = None


Expression: TypeAlias = Literal | Name | Operation | Chain | Logical | Conditional | Call | Choose


@dataclass(frozen=True)
class Unpack(Node):
    targets: tuple[Target, ...]


Target: TypeAlias = Name | Unpack


@dataclass(frozen=True)
class Assign(Node):
    """`a = b = value`. The parser spells `x += 1` as `x = x + 1`."""

    targets: tuple[Target, ...]
    value: Expression


@dataclass(frozen=True)
class Evaluate(Node):
    value: Expression


@dataclass(frozen=True)
class Branch(Node):
    condition: Expression
    body: Block


@dataclass(frozen=True)
class If(Node):
    branches: tuple[Branch, ...]  # the `if` and each `elif`
    otherwise: Block = ()


@dataclass(frozen=True)
class While(Node):
    condition: Expression
    body: Block


@dataclass(frozen=True)
class For(Node):
    target: Target
    elements: Expression
    body: Block


@dataclass(frozen=True)
class Until(Node):
    condition: Expression
    body: Block


@dataclass(frozen=True)
class Parallel(Node):
    target: Name
    elements: Expression
    body: Block


@dataclass(frozen=True)
class Return(Node):
    value: Expression | None = None


@dataclass(frozen=True)
class Assert(Node):
    condition: Expression
    message: Expression | None = None


@dataclass(frozen=True)
class Break(Node):
    pass


@dataclass(frozen=True)
class Continue(Node):
    pass


@dataclass(frozen=True)
class Pass(Node):
    pass


Statement: TypeAlias = (
    Assign | Evaluate | If | While | For | Until | Parallel | Return | Assert | Break | Continue | Pass
)
Block: TypeAlias = tuple[Statement, ...]


@dataclass(frozen=True)
class Given(Node):
    """A `given` or `given after` line. Each term is a key, or a `Call` of `tiles`."""

    terms: tuple[Expression, ...]


@dataclass(frozen=True)
class Machine(Node):
    name: str
    parameters: tuple[Name, ...]
    body: Block
    given: Given | None = None
    given_after: Given | None = None


@dataclass(frozen=True)
class Declaration(Node):
    """A `domain` or `learner` line. A quoted name is a file, relative to the program."""

    name: str
    options: tuple[Keyword, ...] = ()
    quoted: bool = False


@dataclass(frozen=True)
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


def children(node: Node) -> Iterator[Node]:
    """The nodes directly inside this one, in the order of its fields."""
    for value in vars(node).values():
        if isinstance(value, Node):
            yield value
        elif isinstance(value, tuple):
            yield from (child for child in value if isinstance(child, Node))


def walk(node: Node) -> Iterator[Node]:
    """This node and all that are inside it, each before its children."""
    pending = [node]
    while pending:
        yield (current := pending.pop())
        pending.extend(reversed(list(children(current))))


def names_in(node: Node) -> list[str]:
    """The variables and constants that are mentioned in this node."""
    return [inner.name for inner in walk(node) if isinstance(inner, Name)]
