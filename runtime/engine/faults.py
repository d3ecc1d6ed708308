"""The wording of every fault that the engine runs into."""

from __future__ import annotations

from typing import NoReturn, cast

from hamlang import limits as language_limits
from hamlang.checks.given import FOR_A_NETWORK, real_term
from hamlang.errors import HamError, Place
from hamlang.machine import faults
from hamlang.machine import instructions as ins
from hamlang.machine.stacks import traced, without_recipes
from hamlang.values import Value, kind_of, show
from runtime import limits
from runtime.cache.census import Census, LimitError
from runtime.decisions.decision import Status
from runtime.engine.reader import Reader
from runtime.engine.state import FAULT, NOBODY
from runtime.learners.contract import Diverged


class FaultReporter(Reader):
    def fail(self, thread: int, node: int) -> NoReturn:
        raise faults.failure(self.builder.events[node], self._node_values(node))

    def endless_loop(self, thread: int, node: int) -> NoReturn:
        raise faults.endless_loop(self.builder.events[node])

    def empty_choice(self, thread: int, node: int) -> NoReturn:
        raise faults.empty_choice(self.builder.events[node])

    def stuck_choice(self, thread: int, node: int) -> NoReturn:
        raise faults.stuck_choice(self.builder.events[node])

    def bad_fork(self, thread: int, node: int) -> NoReturn:
        elements = cast("tuple[Value, ...]", self._node_values(node)[0])
        faults.partition(self.builder.events[node], elements, self._plain_thread(thread).owned)
        raise AssertionError("the engine refused a sound fork")

    def bad_given(self, thread: int, node: int) -> NoReturn:
        event = self.builder.events[node]
        raise traced(self._given_fault(event.instruction, self.engine.stack_top), event.stack)

    def _given_fault(self, report: ins.Instruction, position: int) -> HamError:
        assert isinstance(report, ins.Report)
        (value,), term = self._stack_values(1, position), report.sources[position]
        if position >= len(report.terms) - report.neighbours:
            team = f"effectors, from 0 to {len(self.engine.owners) - 1}"
            return HamError(f"neighbours must be {team}, but this is {show(value)}", term.place)
        if position < report.keys and self.engine.needs_numbers:
            return HamError(f"a network takes numbers, but this is {show(value)}", term.place)
        if position < report.keys:
            return real_term(term)
        return HamError(
            f"tiles take numbers, but this is {'NaN' if isinstance(value, float) else kind_of(value)}", term.place
        )

    def untiled_state(self, thread: int, node: int) -> NoReturn:
        message = f"this sees the whole state, whose reals or pixels a table cannot hold; {FOR_A_NETWORK}"
        raise LimitError(message, self.builder.events[node].instruction.place)

    def endless_choices(self, thread: int, node: int) -> NoReturn:
        if node == NOBODY:
            message = f"{language_limits.LOOP_TURNS:,} choices have been made with no action between"
            raise LimitError(message, self._event(thread).instruction.place)
        chain = [self.situations[self.engine.visits[at].situation][1] for at in range(self.engine.visit_count)]
        raise Census(map(without_recipes, chain)).refusal(
            f"{language_limits.CHOICE_CHAIN} choices in a row with no action"
        )

    def too_many_alternatives(self, thread: int, node: int) -> NoReturn:
        if node == NOBODY:
            ahead = f"more than {limits.CHOICES_AHEAD:,} further choices with no action between"
            message = f"looking ahead from this choice passes through {ahead}; let the program act sooner"
            raise LimitError(message, self._event(thread).instruction.place)
        most = f"more than {language_limits.ALTERNATIVES:,} outcomes"
        advice = "offer fewer, or use the learner hamq, which takes one choice at a time"
        message = f"this choice, with those that follow it before any action, has {most}; {advice}"
        raise LimitError(message, self._event(thread).instruction.place)

    def too_many_threads(self, thread: int, node: int) -> NoReturn:
        raise LimitError(
            f"a program is limited to {limits.THREADS:,} threads", self.builder.events[node].instruction.place
        )

    def not_finite(self, thread: int, feature: int) -> NoReturn:
        what = (
            f"a reward of {self.engine.port.reward}" if feature == NOBODY else f"NaN as feature {feature} of its state"
        )
        progress = self.engine.progress
        raise LimitError(
            f"the domain gave {what}, after step {progress.episode_steps} of episode {progress.episodes + 1}"
        )

    def last_choice(self) -> Place | None:
        """Where the newest menu begins, if that is at a choice."""
        decision, newest = self.engine.decision, self.engine.menu_numbers.count - 1
        if newest < 0 or not decision.menus[newest].depth:
            return None
        return self.alternative(decision.items[decision.menus[newest].root + 1].alternative)[0][-1].instruction.place

    def learner_failed(self, thread: int, status: int) -> int:
        if status == Status.DIVERGED:
            advice = "lower learner.alpha or learner.lambda, or set learner.gamma below 1"
            advice = "lower learner.gamma" if self.engine.needs_numbers else advice
            self.callbacks.exception = Diverged(f"the learned values have diverged; {advice}")
            return FAULT
        runners = self.engine.decision.runners
        choosing = (runners[at].thread for at in range(self.engine.decision.runner_count) if runners[at].choosing)
        place = next((self._event(thread).instruction.place for thread in choosing), None)
        advice = 'use the learner decomposed, or learner.team="independent"'
        if status == Status.TOO_MANY_ALTERNATIVES:
            message = f"the threads' alternatives multiply to more than {limits.JOINT_ALTERNATIVES:,}"
            raise LimitError(f"{message}, too many to weigh together; {advice}", place)
        if status == Status.FULL:
            message = f"the learned values have outgrown the limit of {limits.TABLE_BYTES >> 30} GB"
            raise LimitError(f"{message}; say what matters with 'given', or, for a team, {advice}", place)
        return FAULT
