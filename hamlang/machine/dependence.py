"""What each variable may hold and may depend on, over all of a program's paths and calls."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntFlag, auto
from functools import reduce
from operator import or_
from typing import NamedTuple, TypeAlias, TypeVar

from hamlang.machine import instructions as ins
from hamlang.machine.flow import slots_in, successors
from hamlang.machine.instructions import RESULT, Code
from hamlang.machine.terms import Apply, Compound, Lazy, Sense, Term, Variable, parts
from hamlang.operators import REAL_VALUED
from hamlang.values import has_real

Slot: TypeAlias = tuple[Code, int]
_T = TypeVar("_T")


class Trait(IntFlag):
    NONE = 0
    REAL = auto()  # a real, or a list with one inside
    SENSED = auto()
    COUNTED = auto()  # from a counter, a fork's element or a real's pick: in a register, though no sensor gave it
    CHOSEN = auto()
    COMPUTED = auto()  # if it is a list, the program does not write out its elements one by one
    VARIED = auto()  # a list that is written with an element that is no constant


_GIVE_REALS = {*REAL_VALUED, "between", "near"}
_KEEP_REALS = {"+", "-", "*", "//", "%", "**", "unary -", "unary +", "abs", "min", "max", "sum", "round", "list"}
_KEEP_REALS_OF_FIRST = {"index", "slice", "elements", "unpack", "component"}


class Transfer(NamedTuple):
    """An assignment in the wide sense: also of an argument, of what a call returns, or of a chosen element."""

    code: Code
    pc: int
    term: Term
    target: Slot
    scope: Code  # whose variables the term reads

    @property
    def instruction(self) -> ins.Instruction:
        return self.code.instructions[self.pc]

    @property
    def sources(self) -> list[Slot]:
        return [(self.scope, slot) for slot in slots_in(self.term)]


class Dependence:
    def __init__(self, codes: Sequence[Code]) -> None:
        self.codes = codes
        self.transfers = [each for code in codes for pc in range(len(code.body)) for each in _transfers(code, pc)]
        self.into: defaultdict[Slot, list[Transfer]] = defaultdict(list)
        self._readers: defaultdict[Slot, list[Transfer]] = defaultdict(list)
        for transfer in self.transfers:
            self.into[transfer.target].append(transfer)
            for source in transfer.sources:
                self._readers[source].append(transfer)
        self.traits: defaultdict[Slot, Trait] = defaultdict(lambda: Trait.NONE)
        self._steered: dict[Code, set[int]] = {code: set() for code in codes}
        self._regions: dict[Code, set[int]] = {code: set() for code in codes}  # the part that branches steer
        self._steering: set[ins.Instruction] = set()
        self._called_by_choice: set[Code] = set()
        self.acting = self.reaching(lambda each: isinstance(each, ins.Act))
        self.stopping = self.reaching(lambda each: isinstance(each, ins.Act | ins.Choose | ins.Fork))
        self._spread(self.transfers)

    def reaching(self, is_wanted: Callable[[ins.Instruction], bool]) -> set[Code]:
        """The machines that have such an instruction, or call one that does."""
        callers = defaultdict(list)
        for code in self.codes:
            for callee in callees(code.body):
                callers[callee].append(code)
        return closure((code for code in self.codes if any(map(is_wanted, code.body))), callers.__getitem__)

    def is_opaque(self, slot: Slot) -> bool:
        """Whether its value is no record of what was chosen: it comes from a sensor, or m may drop it."""
        return Trait.SENSED in self.traits[slot] or hides_reals(self.traits[slot])

    def is_switch(self, transfer: Transfer) -> bool:
        """Whether a choice decides if this runs, and so which of several values its target has."""
        steered = transfer.pc in self._steered[transfer.code]
        code, slot = transfer.target
        if isinstance(transfer.instruction, ins.Call):  # Only a machine that stops can share values between its calls.
            steered = (steered or transfer.code in self._called_by_choice) and code in self.stopping
            steered &= transfer.scope is transfer.code and slot < len(code.source.parameters)
        is_passed_on = slot != RESULT and not code.slots[slot] and slot not in code.origins  # as in `a, b = b, a`
        return steered and (len(self.into[transfer.target]) > 1 or is_passed_on)

    def follow_choices(self) -> None:
        """Adds what depends on a choice through the paths that are taken. Until then it is only through values."""
        while sum([self._steer(code) for code in self.codes]):
            switches = [each for each in self.transfers if self.is_switch(each)]
            self._mark_chosen({each.target for each in switches} | self._counters_behind(switches))

    def traits_of(self, term: Term, scope: Code) -> Trait:
        if isinstance(term, Variable):
            return self.traits[scope, term.slot]
        if not isinstance(term, Compound):
            return Trait.REAL if has_real(term) else Trait.NONE
        inner = [self.traits_of(operand, scope) for operand in term.operands]
        sources = _union(inner) & (Trait.SENSED | Trait.COUNTED | Trait.CHOSEN)
        match term:
            case Sense(sensor=sensor):
                return sources | Trait.SENSED | Trait.COMPUTED | Trait.REAL * (sensor.returns in (float, object))
            case Lazy(operator=operator):
                return sources | _union(inner[operator == "if" :])
            case Apply(operator="list"):
                is_varied = any(isinstance(part, Variable | Sense) for part in parts(term))
                return _union(inner) & ~Trait.COMPUTED | Trait.VARIED * is_varied
            case Apply(operator="elements"):
                return inner[0]
            case Apply(operator="round", operands=(_,)):
                return sources | Trait.COMPUTED
        assert isinstance(term, Apply)
        kept = inner if term.operator in _KEEP_REALS else inner[: term.operator in _KEEP_REALS_OF_FIRST]
        may_divide = term.operator == "**" and not (isinstance(term.operands[1], int) and term.operands[1] >= 0)
        is_real = may_divide or term.operator in _GIVE_REALS or Trait.REAL in _union(kept)
        return sources | Trait.COMPUTED | Trait.REAL * is_real

    def _spread(self, transfers: Iterable[Transfer]) -> None:
        pending = list(transfers)[::-1]
        while pending:
            transfer = pending.pop()
            traits = self.traits_of(transfer.term, transfer.scope)
            match transfer.instruction:
                case ins.Assign(counts=True):
                    traits |= Trait.COUNTED
                case ins.Choose(pick=pick):
                    traits |= Trait.CHOSEN | Trait.COMPUTED | Trait.COUNTED * bool(pick)
                case ins.Fork():
                    traits = traits & Trait.CHOSEN | Trait.COUNTED | Trait.COMPUTED
            pending += self._add(transfer.target, traits)

    def _mark_chosen(self, slots: Iterable[Slot]) -> None:
        self._spread([reader for slot in slots for reader in self._add(slot, Trait.CHOSEN)])

    def _add(self, slot: Slot, traits: Trait) -> list[Transfer]:
        """Returns the transfers that this affects."""
        before = self.traits[slot]
        self.traits[slot] |= traits
        return self._readers[slot] if self.traits[slot] != before else []

    def _steer(self, code: Code) -> bool:
        """Marks the instructions whose running a choice decides. Returns whether there was anything new."""
        steered, before = self._steered[code], (len(self._steering), len(self._called_by_choice))
        for pc, each in enumerate(code.instructions):
            if each in self._steering:
                continue
            if pc >= len(code.body):
                if isinstance(each, ins.Enter) and any(Trait.CHOSEN in self.traits[code, slot] for slot in each.live):
                    self._steering.add(each)
                    steered.update(at for at, inner in enumerate(code.body) if pc in (g.pc for g in inner.guards))
            elif (isinstance(each, ins.Choose) and each.targets) or (
                isinstance(each, ins.Branch) and Trait.CHOSEN in self.traits_of(each.terms[0], code)
            ):
                self._steering.add(each)
                if pc not in self._regions[code]:  # A region holds those of the branches inside it.
                    self._regions[code].update(region := _region(code, pc))
                    steered.update(region)
                    # At once, or a chain of branches that each test the last one's result would need a pass for each.
                    inside = (transfer for at in region for transfer in _transfers(code, at))
                    self._mark_chosen([transfer.target for transfer in inside if self.is_switch(transfer)])
        called = code.body if code in self._called_by_choice else [code.body[pc] for pc in steered]
        self._called_by_choice.update(callees(called))
        return before != (len(self._steering), len(self._called_by_choice))

    def _counters_behind(self, switches: Iterable[Transfer]) -> set[Slot]:
        """In `for x in xs: if Choose(...): best = x`, the choices pick a turn, which only the counter tells."""

        def sources(slot: Slot) -> Iterator[Slot]:
            return (source for each in self.into[slot] if each.code is slot[0] for source in each.sources)

        looping = (each for each in switches if each.instruction.in_loop and self.is_opaque(each.target))
        return {
            slot
            for slot in closure((source for each in looping for source in each.sources), sources)
            if not self.is_opaque(slot) and any(map(counts, self.into[slot]))
        }


def counts(transfer: Transfer) -> bool:
    return isinstance(transfer.instruction, ins.Assign) and transfer.instruction.counts


def hides_reals(traits: Trait) -> bool:
    """Whether such a value may have a real that is in a register, and so no part of m."""
    return Trait.REAL in traits and bool(traits & (Trait.SENSED | Trait.COUNTED))


def callees(instructions: Iterable[ins.Instruction]) -> Iterator[Code]:
    return (each.callee for each in instructions if isinstance(each, ins.Call))


def closure(start: Iterable[_T], following: Callable[[_T], Iterable[_T]]) -> set[_T]:
    found = set(start)
    pending = list(found)
    while pending:
        fresh = set(following(pending.pop())) - found
        found |= fresh
        pending += fresh
    return found


def _union(traits: Iterable[Trait]) -> Trait:
    return reduce(or_, traits, Trait.NONE)


def _transfers(code: Code, pc: int) -> Iterator[Transfer]:
    """Of an instruction in the body. Nothing that an aside works out is kept."""
    match each := code.body[pc]:
        case ins.Assign(result=int(slot)) | ins.Choose(result=int(slot)) | ins.Fork(element=slot):
            yield Transfer(code, pc, each.terms[0], (code, slot), code)
        case ins.Return():
            yield Transfer(code, pc, each.terms[0], (code, RESULT), code)
        case ins.Call(callee=callee, result=int(slot)):
            yield from (Transfer(code, pc, term, (callee, at), code) for at, term in enumerate(each.terms))
            yield Transfer(code, pc, Variable(RESULT), (code, slot), callee)


def _region(code: Code, branch: int) -> range:
    """The instructions between a branch and the point where its paths are sure to have met again."""
    first, end, pending = branch, branch + 1, [branch]
    while pending:
        pc = pending.pop()
        instruction = code.body[pc]
        leaves = isinstance(instruction, ins.Return | ins.Exit) and instruction.forks == code.body[branch].forks
        for target in [len(code.body)] if leaves else successors(code, pc):
            pending += [*range(target, first), *range(end, target)]
            first, end = min(first, target), max(end, target)
    return range(first, end)
