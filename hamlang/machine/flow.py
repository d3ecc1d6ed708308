"""What follows from the paths through a machine: live variables, and whether it can return or finish without acting."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from hamlang.machine import instructions as ins
from hamlang.machine.instructions import Code
from hamlang.machine.terms import Term, Unknown, Variable, fold, parts


def analyse(codes: Sequence[Code]) -> None:
    for code in codes:
        _mark_live_variables(code)
        _mark_counters(code)
        code.can_return = _finishes(code, 0, lambda instruction: True)

    idle: set[Code] = set()

    def takes_no_time(instruction: ins.Instruction) -> bool:
        return instruction.callee in idle if isinstance(instruction, ins.Call) else not isinstance(instruction, ins.Act)

    while found := {code for code in codes if code not in idle and _finishes(code, 0, takes_no_time, watch=False)}:
        idle |= found
    for code in codes:
        for instruction in code.instructions:
            if isinstance(instruction, ins.Fork):
                instruction.may_idle = _finishes(code, instruction.body.pc, takes_no_time, watch=False)


def successors(code: Code, pc: int) -> list[int]:
    match code.instructions[pc]:
        case ins.Branch(terms=(condition,), otherwise=otherwise):
            known = fold(condition, [Unknown()] * len(code.slots), None)
            return [pc + 1, otherwise.pc] if isinstance(known, Unknown) else [pc + 1 if known else otherwise.pc]
        case ins.Jump(target=target) | ins.Abandon(target=target):
            return [target.pc]
        case ins.Choose(targets=targets) if targets:
            return [target.pc for target in targets]
        case ins.Return() | ins.Exit() | ins.Leave() | ins.Fail():
            return []
    return [pc + 1]


def _guards(instruction: ins.Instruction) -> list[int]:
    """The `until` conditions that can be tested while a frame stands at this instruction."""
    return [guard.pc for guard in instruction.guards] if isinstance(instruction, ins.Act | ins.Call | ins.Fork) else []


def _asides(code: Code, instruction: ins.Instruction) -> Iterator[int]:
    yield from _guards(instruction)
    if isinstance(instruction, ins.Act | ins.Call | ins.Fork | ins.Choose):
        yield from (line.pc for line in (code.given, code.given_after) if line)
    if isinstance(instruction, ins.Choose) and instruction.default:
        yield instruction.default.pc


def _finishes(code: Code, start: int, passable: Callable[[ins.Instruction], bool], watch: bool = True) -> bool:
    """Whether the machine or thread can get from `start` to its end, through `until` blocks too if they `watch`."""
    reached, pending = set(), [start]
    while pending:
        pc = pending.pop()
        instruction = code.instructions[pc]
        if isinstance(instruction, ins.Return | ins.Exit):
            return True
        if pc not in reached and passable(instruction):
            reached.add(pc)
            pending += successors(code, pc) + (_guards(instruction) if watch else [])
    return False


def slots_in(term: Term) -> list[int]:
    """Those that it reads, each once and in order."""
    return [*dict.fromkeys(part.slot for part in parts(term) if isinstance(part, Variable))]


def _reads(instruction: ins.Instruction) -> set[int]:
    return {slot for term in instruction.terms for slot in slots_in(term)}


def _mark_counters(code: Code) -> None:
    """Finds the assignments in loops that feed on their own result, also by way of other variables or a call."""
    looping = [each for each in code.instructions if each.in_loop and each.result is not None]
    sources: defaultdict[int | None, set[int]] = defaultdict(set)
    for instruction in looping:
        sources[instruction.result] |= _reads(instruction)
    for instruction in looping:
        if isinstance(instruction, ins.Assign):
            reached = fresh = _reads(instruction)
            while fresh and instruction.result not in reached:
                fresh = {source for slot in fresh for source in sources[slot]} - reached
                reached |= fresh
            instruction.counts = instruction.result in reached


def _mark_live_variables(code: Code) -> None:
    listing = code.instructions
    following = [successors(code, pc) for pc in range(len(listing))]
    reads = [*map(_reads, listing)]
    changed = True
    while changed:
        changed = False
        for pc, instruction in reversed(list(enumerate(listing))):
            kept = frozenset[int]().union(*(listing[after].live for after in following[pc])) - {instruction.result}
            kept = kept.union(*(listing[aside].live for aside in _asides(code, instruction)))
            live = kept | reads[pc]
            if isinstance(instruction, ins.Fork):
                live |= listing[instruction.body.pc].live - {instruction.element}
            changed |= (live, kept) != (instruction.live, instruction.kept)
            instruction.live, instruction.kept = live, kept
