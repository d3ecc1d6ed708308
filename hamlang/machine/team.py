"""The plain reference interpreter: all of a program's threads, on values, with no cache.

An episode is a loop of two calls. While `choices()` is not empty, `decide` them; then take `actions()` in the
environment and call `stepped()`. The compiled engine is tested against this.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field

from hamlang.machine import faults
from hamlang.machine import instructions as ins
from hamlang.machine.instructions import Code
from hamlang.machine.interpreter import Event, after_action, alternatives, distinct, looking
from hamlang.machine.stacks import Stack, course_key, exact_key, guards, start
from hamlang.machine.terms import Term
from hamlang.machine.thread import Prospect, Sensors, Thread, values_of
from hamlang.values import Value, exact
from hamlang.vocabulary import Action


@dataclass(eq=False)
class Member:
    thread: Thread
    parent: Member | None
    pending: Stack | None  # where it goes on from, if it is free to
    event: Event = field(init=False)  # where it stands otherwise


@dataclass(frozen=True)
class Alternative:
    value: Term  # its position, or the element
    onward: Stack
    exits: bool  # it can only end the thread, with no action


@dataclass(frozen=True)
class Choice:
    member: Member
    alternatives: tuple[Alternative, ...]


class Team:
    def __init__(
        self, codes: Mapping[str, Code], effectors: int, sensors: Sensors, output: Callable[[str], None]
    ) -> None:
        self.output = output
        self.members = [Member(Thread(sensors, tuple(range(effectors))), None, start(codes["Top"]))]
        self.visited: set[Hashable] = set()
        self._settle()

    @property
    def returned(self) -> bool:
        return isinstance(self.members[0].event.instruction, ins.Return)

    def choices(self) -> list[Choice]:
        """The joint choice that the program stands at, if any, without the alternatives that lead nowhere."""
        choosing = [member for member in self.members if isinstance(member.event.instruction, ins.Choose)]
        self.visited |= {(member.thread.owned[0], course_key(member.event.stack)) for member in choosing}
        choices = [Choice(member, self._open_alternatives(member)) for member in choosing]
        if stuck := self._spinning(choices, [min(each.alternatives, key=lambda one: one.exits) for each in choices]):
            raise faults.stuck_choice(stuck.event)
        return choices

    def permits(self, choices: Sequence[Choice], picks: Sequence[Alternative]) -> bool:
        """False where all the threads of a fork would end at once, and so bring their parent back to this choice."""
        return self._spinning(choices, picks) is None

    def decide(self, choices: Sequence[Choice], picks: Sequence[Alternative]) -> None:
        for choice, pick in zip(choices, picks, strict=True):
            choice.member.pending, choice.member.thread.turns = pick.onward, 0
        self._settle()

    def actions(self) -> dict[int, tuple[Action, tuple[Value, ...]]]:
        """The joint action, by effector. An effector that is missing is idle."""
        return {
            member.thread.owned[0]: (act.action, values_of(member.event))
            for member in self.members
            if isinstance(act := member.event.instruction, ins.Act)
        }

    def stepped(self) -> None:
        """Runs on after the environment has taken the joint action."""
        self.visited.clear()
        for member in self.members:
            member.thread.turns = 0
            if isinstance(member.event.instruction, ins.Act):
                member.pending = after_action(member.event)
            elif watched := guards(member.event.stack):
                member.pending = looking(member.event, watched)
        self._settle()

    def copy(self) -> Team:
        """A team that stands where this one does, and goes on without it."""
        team, twins = copy(self), {member: copy(member) for member in self.members}
        for twin in twins.values():
            twin.thread, twin.parent = copy(twin.thread), twin.parent and twins[twin.parent]
        team.members, team.visited = list(twins.values()), set(self.visited)
        return team

    def key(self) -> Hashable:
        """Equal for two teams that will do the very same."""
        members = tuple(
            (each.thread.owned, exact_key(each.event.stack), exact(values_of(each.event))) for each in self.members
        )
        choosing = any(isinstance(member.event.instruction, ins.Choose) for member in self.members)
        return members, frozenset(self.visited if choosing else ())

    def _seen(self, effector: int, stack: Stack) -> bool:
        return (effector, course_key(stack)) in self.visited

    def _open_alternatives(self, member: Member) -> tuple[Alternative, ...]:
        if not (options := distinct(alternatives(member.event))):
            raise faults.empty_choice(member.event)
        found = tuple(
            Alternative(value, onward, prospect is Prospect.EXIT)
            for value, onward in options
            if (prospect := member.thread.prospect(onward, self._seen))
        )
        if not found:
            raise faults.stuck_choice(member.event)
        return found

    def _spinning(self, choices: Sequence[Choice], picks: Sequence[Alternative]) -> Member | None:
        exiting = [choice.member for choice, pick in zip(choices, picks, strict=True) if pick.exits]
        for parent in reversed(self.members if exiting else []):  # Youngest first, since an exit can set off another.
            children = [member for member in self.members if member.parent is parent]
            if children and all(child in exiting for child in children):
                prospect = parent.thread.prospect(parent.event.onward, self._seen)
                if prospect is Prospect.NOTHING:
                    return min((each for each in exiting if _descends(each, parent)), key=_precedence)
                exiting += [parent] * (prospect is Prospect.EXIT)
        return None

    def _settle(self) -> None:
        """Runs every thread that is free to, in the order in which they were started, until none is."""
        while any(member.pending for member in self.members):
            for member in list(self.members):
                if member.pending and member in self.members:
                    self._run(member, member.pending)

    def _run(self, member: Member, stack: Stack) -> None:
        event, member.pending = member.thread.run(stack, self.output), None
        if isinstance(event.instruction, ins.Halt):  # It is still waiting for its threads.
            return
        self._abandon_threads_of(member)
        member.event = event
        match event.instruction:
            case ins.Act():
                faults.check_action(event, values_of(event), member.thread.owned)
            case ins.Fork():
                self.members += [Member(thread, member, stack) for thread, stack in member.thread.children(event)]
                self._join(member)
            case ins.Exit():
                self.members.remove(member)
                assert member.parent
                self._join(member.parent)

    def _join(self, parent: Member) -> None:
        if not any(member.parent is parent for member in self.members):
            parent.pending = parent.event.onward

    def _abandon_threads_of(self, parent: Member) -> None:
        for member in [member for member in self.members if member.parent is parent]:
            self._abandon_threads_of(member)
            self.members.remove(member)


def _descends(member: Member, ancestor: Member) -> bool:
    return member.parent is not None and (member.parent is ancestor or _descends(member.parent, ancestor))


def _precedence(member: Member) -> tuple[bool, int]:
    """Choosing threads first, by effector."""
    return not isinstance(member.event.instruction, ins.Choose), member.thread.owned[0]
