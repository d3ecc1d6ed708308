"""Refuses a program whose stacks multiply without end, early, and names the variable or the call to blame."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable

from hamlang.errors import HamError, Place
from hamlang.machine import instructions as ins
from hamlang.machine.instructions import Code
from hamlang.machine.stacks import Stack
from hamlang.machine.terms import Term
from hamlang.values import has_real
from runtime import limits

_Variable = tuple[Code, int]
_ADVICE = "every live variable is part of the machine state, so keep it within a small range"


class LimitError(HamError):
    """The program is past one of the engine's limits, whichever alternative is chosen."""


class Census:
    """The values that each variable has taken in some stacks, and their chains of calls."""

    def __init__(self, stacks: Iterable[Stack] = ()) -> None:
        self._values: defaultdict[_Variable, set[Term]] = defaultdict(set)
        self._elements: Counter[_Variable] = Counter()
        self._reals: Counter[_Variable] = Counter()
        self.many_reals = False  # whether a variable is past `VARIABLE_REALS`
        self._chains: set[Hashable] = set()
        self._place: Place | None = None
        for stack in stacks:
            self.add(stack)

    def add(self, stack: Stack) -> None:
        self._place = stack[-1].instruction.place
        for frame in stack:
            for slot, value in frame.held():
                if value not in self._values[frame.code, slot]:
                    self._add_value((frame.code, slot), value)
        self._chains.add(tuple(frame.instruction for frame in stack[:-1]))
        if len(self._chains) > limits.CALL_CHAINS:
            call = Counter(frame.instruction for frame in stack[:-1]).most_common(1)[0][0]
            problem = f"the calls here nest in more than {limits.CALL_CHAINS:,} different ways"
            raise LimitError(f"{problem}; write recursion that branches as a loop", call.place)

    def refusal(self, limit: str) -> LimitError:
        """The error for passing a limit on whole stacks. It names the variable with the most values."""
        if not self._values:
            return LimitError(f"the program is past the limit of {limit}", self._place)
        variable = max(self._values, key=lambda each: (len(self._values[each]), _name(each) != "this value"))
        return _blame(variable, f"has taken {len(self._values[variable]):,} values, and the program is past", limit)

    def _add_value(self, variable: _Variable, value: Term) -> None:
        self._values[variable].add(value)
        if len(self._values[variable]) > limits.VARIABLE_VALUES:
            raise _blame(variable, "keeps taking new values, past", f"{limits.VARIABLE_VALUES:,}")
        self._reals[variable] += has_real(value)
        self.many_reals |= self._reals[variable] > limits.VARIABLE_REALS
        if variable[1] not in variable[0].recipes.values() and (size := _size(value)):
            self._elements[variable] += size
            if self._elements[variable] > limits.VARIABLE_ELEMENTS:
                raise _blame(variable, "keeps taking new values, past", f"{limits.VARIABLE_ELEMENTS:,} elements in all")


def _size(value: Term) -> int:
    if isinstance(value, tuple):
        return len(value) + sum(map(_size, value))
    return len(value) if isinstance(value, str) else 0


def _owner(variable: _Variable) -> _Variable:
    """The variable itself, unless it is another's recipe."""
    code, slot = variable
    return code, next((owner for owner, recipe in code.recipes.items() if recipe == slot), slot)


def _name(variable: _Variable) -> str:
    code, slot = variable
    if (owner := _owner(variable)) != variable:
        return f"the recipe of {_name(owner)}"
    return f"'{code.slots[slot]}'" if code.slots[slot] else "this value"


def _blame(variable: _Variable, problem: str, limit: str) -> LimitError:
    code, slot = _owner(variable)
    writes = [each for each in code.instructions if each.result == slot] or code.instructions
    place = max(writes, key=lambda each: isinstance(each, ins.Assign) and each.counts).place
    return LimitError(f"{_name(variable)} in {code.name} {problem} the limit of {limit}; {_ADVICE}", place)
