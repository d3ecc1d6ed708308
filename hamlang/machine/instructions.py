"""A machine as a flat list of instructions, so that a thread's position is one number for each call on its stack."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

from hamlang.errors import Place
from hamlang.machine.terms import Term
from hamlang.naming import Origin
from hamlang.ranges import Pick
from hamlang.syntax import Expression, Machine, Node
from hamlang.tiling import Tiling
from hamlang.values import has_real
from hamlang.vocabulary import Action

RESULT = -1
"""In place of a slot: what a machine returns."""


@dataclass(eq=False)
class Label:
    pc: int = -1


@dataclass(eq=False)
class Instruction:
    place: Place
    terms: tuple[Term, ...] = field(default=(), kw_only=True)  # what it evaluates, in order
    result: int | None = field(default=None, kw_only=True)  # the slot that it assigns

    # Lowering fills these in from the blocks around the instruction.
    guards: tuple[Label, ...] = field(default=(), init=False)  # the asides of `until` blocks, outermost first
    forks: tuple[int, ...] = field(default=(), init=False)  # the pcs of those whose thread runs it, outermost first
    in_loop: bool = field(default=False, init=False)

    # Liveness fills these in.
    live: frozenset[int] = field(default=frozenset(), init=False)  # slots that are read here or later
    kept: frozenset[int] = field(default=frozenset(), init=False)  # those that are read later

    # By the slot that it assigns, which for a call is the callee's: the term for that variable's new recipe.
    recipes: dict[int, Term] = field(default_factory=dict, init=False)

    @property
    def in_m(self) -> frozenset[int]:
        """The slots that can be part of m while a frame stands here."""
        return self.kept


@dataclass(eq=False)
class Assign(Instruction):
    counts: bool = False  # it updates a variable from itself, in a loop


@dataclass(eq=False)
class Branch(Instruction):
    otherwise: Label


@dataclass(eq=False)
class Jump(Instruction):
    target: Label


@dataclass(eq=False)
class Repeat(Jump):
    """The jump back that ends a turn of a loop."""

    turns: int | None = None  # the most that it makes, if that is known


@dataclass(eq=False)
class Chosen(Jump):
    """Follows a choice from a list, and does nothing but give the element its recipe."""


@dataclass(eq=False)
class Rejoin(Jump):
    """The jump that ends an alternative."""


@dataclass(eq=False)
class Call(Instruction):
    callee: Code


@dataclass(eq=False)
class Return(Instruction):
    pass


@dataclass(eq=False)
class Act(Instruction):
    action: Action

    @property
    def in_m(self) -> frozenset[int]:
        return self.live


@dataclass(eq=False)
class Choose(Instruction):
    """Goes to one of `targets`. With none, it assigns an element of the list that is its term."""

    label: str
    targets: tuple[Label, ...]
    texts: tuple[str, ...]  # the alternatives as written
    default: Label | None  # an aside that reports the default: its position, or the element

    # For a list:
    pick: Pick | None = None  # if it is a step in choosing reals
    may_list_reals: bool = False  # sensed ones, which an alternative may stand for by their position
    is_written_out: bool = False  # each position is an expression of its own
    position: int | None = None  # the slot that tells the element's recipe how its alternative knows it

    @property
    def in_m(self) -> frozenset[int]:
        """A position means nothing without the variables that the list was made from."""
        return self.live if self.may_list_reals else self.kept

    def takes_by_position(self, element: Term) -> bool:
        """In a new run, from the start. A list that is not written out does so only once it has had many reals."""
        return self.may_list_reals and self.is_written_out and has_real(element)


@dataclass(eq=False)
class Fork(Instruction):
    """Starts a thread at `body` for each element of its term, with the element in `element`, and waits for them."""

    body: Label
    element: int
    may_idle: bool = True  # a thread can finish without acting


@dataclass(eq=False)
class Exit(Instruction):
    """Ends a thread that a fork started."""


@dataclass(eq=False)
class Print(Instruction):
    pass


@dataclass(eq=False)
class Fail(Instruction):
    """A failed `assert`, with its message if it has one."""


# An *aside* is code that looks at a frame without moving it: an `until` condition, a `given` line or a default.
# It runs in a copy of that frame, on top of the stack, and so can call helper machines like any other code.


@dataclass(eq=False)
class Enter(Instruction):
    """Where an aside waits for its turn."""


@dataclass(eq=False)
class Leave(Instruction):
    pass


@dataclass(eq=False)
class Abandon(Instruction):
    """Drops every frame above the one that this aside looks at, and sends that one to `target`."""

    target: Label


@dataclass(eq=False)
class Report(Instruction):
    """The values of a `given` line: first the keys, then the reals of each tiling, then the neighbours."""

    keys: int
    tilings: tuple[Tiling, ...]
    neighbours: int
    sources: tuple[Expression, ...]


@dataclass(eq=False)
class ReportDefault(Instruction):
    pass


@dataclass(eq=False)
class Halt(Instruction):
    """Lies under asides that must not move the thread on."""


@dataclass(eq=False, repr=False)
class Code:
    """One machine. Its slots hold the parameters, then the other variables; temporaries have no name."""

    name: str
    source: Machine
    slots: list[str] = field(default_factory=list)
    origins: dict[int, Origin] = field(default_factory=dict)  # of the temporaries that can be part of m
    points: dict[int, Node] = field(default_factory=dict)  # by pc: each choice, action, call and fork
    instructions: list[Instruction] = field(default_factory=list)
    given: Label | None = None
    given_after: Label | None = None
    halt: Label = field(default_factory=Label)
    can_return: bool = True
    recipes: dict[int, int] = field(default_factory=dict)  # the slot of a variable's recipe, by the variable's
    sensed_reals: frozenset[int] = frozenset()  # the slots that may hold one
    hidden_reals: frozenset[int] = frozenset()  # those that may hold any real that m leaves out, such as a chosen one
    tiled: frozenset[int] = frozenset()  # variables that its `given` line shows, and that so need no recipe in m

    @property
    def own_slots(self) -> int:
        """How many slots come before those that serve recipes."""
        return min(self.recipes.values(), default=len(self.slots))

    @cached_property
    def body(self) -> list[Instruction]:
        """Its instructions without the asides, once it has been lowered."""
        return list(takewhile(lambda each: not isinstance(each, Enter), self.instructions))
