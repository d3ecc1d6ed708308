"""The cached graph, in flat arrays. A node is a stack with its known values; its code works on what is not known."""

from __future__ import annotations

from typing import Any

from runtime.cache.cells import Cell
from runtime.native import Ints, Rows, Struct

# Kinds of node, each with its edges. A walk passes through the first five, and stops at the others.
FILL = 0  # onward
TEST = 1  # false, true
TURN = 2  # onward; it fills registers too
PRINT = 3  # onward
REPORT = 4  # onward
CHOICE = 5  # view, then one for each alternative
ACT = 6  # view, onward
FORK = 7  # guards, child, joined
EXIT = 8
END = 9
HALT = 10
FAIL = 11

VIEW_EDGE = GUARDS_EDGE = 0
CHILD_EDGE, JOINED_EDGE = 1, 2
ROOT_EDGE = 0
UNEXPLORED = -1

OWNED_REGISTER = 0
"""Holds the list of a thread's effectors. Variables follow."""


class Step:
    opcode: int
    operand: int  # a constant, register, jump, sensor or operator; of a helper, whether it is personal
    count: int  # of the values that it takes
    site: int  # for Python, which term of the program this is


class Node:
    kind: int
    code: int  # its terms, which leave `values` on the stack
    values: int
    edges: int  # the first of them
    alternatives: int  # CHOICE: how many, if it is not among the elements of a list
    register: int  # CHOICE and FORK: where an element goes, or 0 if each has an edge of its own
    position_register: int  # CHOICE: where the element's recipe reads how its alternative knows it, or 0
    may_list_reals: bool  # CHOICE: its list is in a register, and may have reals
    ends_menu: bool  # CHOICE: it is a real's pick, and nothing short-circuits from it, or menus would multiply
    live: int  # its registers are `live[node.live : node.live_end]`
    live_end: int
    variables: int  # CHOICE: a range of `variables`
    variables_end: int
    number: int  # ACT: the action; TURN: its order for blame; REPORT: its first tiling
    tilings: int  # REPORT: how many; -1 if it reports a default
    keys: int  # REPORT: how many of its values are keys
    neighbours: int  # REPORT: and how many, at the end, name neighbours
    line: int  # REPORT: its number in the source
    memo: int  # REPORT: where to note that it has been evaluated, or -1 if it reads registers
    shared: bool  # REPORT: it gives the same in every thread
    has_view: bool  # its view edge leads through asides
    state_first: bool  # the domain's whole state comes first in its view
    state_last: bool  # or last
    has_guards: bool
    may_spin: bool


class RealVariable:
    """A live variable that may hold a real that m leaves out."""

    register: int
    name: int  # a hash, below 0 so that it is no line's number


class Signature:
    """Of a sensor or an action. Actions are numbered after the sensors."""

    parameters: int  # the first of them
    returns: int  # a tag
    personal: bool
    in_python: bool


class Parameter:
    least_tag: int
    low: float
    high: float


class Graph(Struct, forward=True):
    nodes: Rows[Node]
    edges: Ints  # the node that each leads to
    floors: Ints  # [edge]: the lowest level that a thread drops to along it
    code: Rows[Step]
    constants: Rows[Cell]
    live: Ints
    variables: Rows[RealVariable]
    signatures: Rows[Signature]
    parameters: Rows[Parameter]
    first_action: int

    def __init__(self, **fields: Any) -> None:
        self._lengths: dict[str, int] = {}
        self._outgrown: list[Any] = []
        super().__init__(**fields)

    def extend(self, name: str, rows: list[Any]) -> int:
        """Appends to an array, and says where. Rows never change, so a walk may keep reading an outgrown array."""
        start = self._lengths.get(name, 0)
        end = self._lengths[name] = start + len(rows)
        if end > len(getattr(self, name)):
            self._outgrown.append(getattr(self, name))
            self.grow(name, end)
        if rows:
            getattr(self, name)[start:end] = rows
        return start
