"""Python's side of the engine: cache misses, the operators' rare cases, and the wording of every fault."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, NoReturn, cast

import numpy as np

from hamlang import limits as language_limits
from hamlang.errors import HamError
from hamlang.machine import faults
from hamlang.machine import instructions as ins
from hamlang.machine.interpreter import Event
from hamlang.machine.stacks import Stack, mapped, state_key, suspended
from hamlang.machine.terms import Register, Term, evaluate
from hamlang.machine.thread import Thread
from hamlang.spelling import spell
from hamlang.values import Value, kind_of, show
from runtime import limits
from runtime.cache import graph as g
from runtime.cache.assembler import register_of
from runtime.cache.builder import Builder
from runtime.cache.cells import Codec
from runtime.cache.census import Census, LimitError
from runtime.cache.machine_states import MachineStates, without_reals
from runtime.domains.driver import Driver
from runtime.engine.callbacks import Callbacks
from runtime.engine.state import FAULT, NOBODY, REQUESTS, Engine
from runtime.learners import decision as answers
from runtime.snapshot import Diverged

SMALLEST_HEAP = 1 << 16


class Host:
    """Each request in `REQUESTS` is a method, on a thread and a number."""

    def __init__(
        self, engine: Engine, builder: Builder, codec: Codec, states: MachineStates, driver: Driver, untiled: str | None
    ) -> None:
        self.engine, self.builder, self.codec, self.states, self.driver = engine, builder, codec, states, driver
        self.callbacks = Callbacks(engine)
        self.situations: list[tuple[int, Stack]] = []  # each one's node, and its stack with the values filled in
        self.output_line: Callable[[str], object] = lambda line: print(line, file=sys.stderr)
        self.meet_option: Callable[[Stack, Value], None] | None = None
        self._untiled = untiled
        self._wholes, self._census = MachineStates(), Census()
        self._handlers = [getattr(self, name) for name in REQUESTS]
        engine.host = self.callbacks.address(self._serve, numbers=3)

    def _serve(self, request: int, thread: int, number: int) -> int:
        try:
            return self._handlers[request](thread, number) or 0
        except LimitError:
            raise
        except HamError as fault:  # Not fatal: it may lie down an alternative that is never chosen.
            self.callbacks.exception = fault
            return FAULT

    # Reading the engine

    def _stack_values(self, count: int, first: int = 0) -> tuple[Value, ...]:
        return tuple(self.codec.decode(*self.engine.stack.item(at)) for at in range(first, first + count))

    def _node_values(self, node: int) -> tuple[Value, ...]:
        return self._stack_values(len(self.builder.events[node].terms))

    def register(self, thread: int, register: int) -> Value:
        return self.codec.decode(*self.engine.registers.item(thread, register))

    def alternative(self, option: int) -> tuple[Stack, Value]:
        """What an option stands for: m at a choice, and the alternative's position or element."""
        m, *words = self.engine.numbering.options.key(option)
        stack = self.states.stacks[m]
        return stack, words[0] if len(words) == 1 else self.codec.decode_flat(words)

    def _filled(self, thread: int, stack: Stack, change: Callable[[Value], Term] = lambda value: value) -> Stack:
        return mapped(stack, lambda v: change(self.register(thread, register_of(v))) if isinstance(v, Register) else v)

    def stack_of(self, thread: int) -> Stack:
        """Where a thread stands, with the values of its live variables."""
        return self._filled(thread, self._event(thread).stack)

    def _plain_thread(self, thread: int) -> Thread:
        return Thread(self.driver.sense, cast("tuple[int, ...]", self.register(thread, g.OWNED_REGISTER)))

    def _event(self, thread: int) -> Event:
        return self.builder.events[self.engine.threads[thread].node]

    # Work

    def explore(self, thread: int, edge: int) -> int:
        node = self.builder.explore(edge)
        self.make_room()
        return node

    def make_room(self) -> None:
        """For whatever the graph's newest nodes need."""
        engine, builder = self.engine, self.builder
        engine.grow("stack", builder.assembler.longest + 1)
        engine.grow("memos", len(builder.memos))
        threads, registers = engine.registers.shape
        if builder.registers > registers:
            wider = np.zeros((threads, 2 * builder.registers), vars(engine)["registers"].dtype)
            wider[:, :registers] = engine.registers
            engine.registers = cast("Any", wider)

    def evaluate(self, thread: int, at: int) -> None:
        _, _, count, site = self.engine.graph.code.item(at)
        first = self.engine.stack_top
        operands, term = self._stack_values(count, first), self.builder.assembler.sites[site]
        value = evaluate(term, operands, lambda sensor, arguments: self._plain_thread(thread).sense(sensor, arguments))
        try:
            self.engine.stack[first] = self.codec.encode(cast("Value", value))
        except HamError as fault:
            raise fault.at(getattr(term, "place", None)) from None

    def output(self, thread: int, node: int) -> None:
        self.output_line(faults.text(self._node_values(node)))

    def meet(self, thread: int, node: int) -> None:
        """Gives a new situation its machine state."""
        if len(self.situations) >= limits.MACHINE_STATES:
            raise self._census.refusal(f"{limits.MACHINE_STATES:,} machine states")
        event = self.builder.events[node]
        stack = self._filled(thread, event.stack, without_reals)
        self._census.add(stack)
        m = self.states.number(suspended(stack) if isinstance(event.instruction, ins.Choose) else stack)
        self.engine.grow("situations", len(self.situations) + 1)
        self.engine.situations[len(self.situations)] = (m, self._wholes.number(stack), NOBODY, 0)
        self.situations.append((node, stack))

    def show_options(self, thread: int, number: int) -> None:
        assert self.meet_option
        for option in range(self.engine.options_shown, self.engine.numbering.options.count):
            self.meet_option(*self.alternative(option))
        self.engine.options_shown = self.engine.numbering.options.count

    def pass_action(self, thread: int, node: int) -> None:
        act, values, owned = (
            self.builder.events[node].instruction,
            self._node_values(node),
            self._plain_thread(thread).owned,
        )
        assert isinstance(act, ins.Act)
        faults.check_action(act, values, owned)
        self.driver.command(owned[0], act.action, values)

    def fork_prospect(self, thread: int, node: int) -> int:
        return self._prospect(thread, self.builder.events[node].stack)

    def join_prospect(self, thread: int, node: int) -> int:
        return self._prospect(thread, self.builder.events[node].onward)

    def _prospect(self, thread: int, stack: Stack) -> int:
        engine, visited = self.engine, set()
        for effector, at in enumerate(engine.last_visits.tolist()):
            while at != NOBODY:
                situation, _, at = engine.visits.item(at)
                visited.add((effector, state_key(mapped(self.situations[situation][1], without_reals))))

        def seen(effector: int, stack: Stack) -> bool:
            return (effector, state_key(mapped(stack, without_reals))) in visited

        return self._plain_thread(thread).prospect(self._filled(thread, stack), seen)

    def collect(self, thread: int, number: int) -> None:
        """Empties the heap of all but the lists that can still be read."""
        engine = self.engine
        held = self.held_values()
        engine.heap.top = 0
        self.builder.assembler.reload_constants()
        for place, value in held.items():
            engine.registers[place] = self.codec.encode(value)
        engine.heap_room = max(SMALLEST_HEAP, 4 * engine.heap.top)

    def held_values(self) -> dict[tuple[int, int], Value]:
        """What the threads' live registers hold, by thread and register."""
        engine, held = self.engine, {}
        for thread in engine.order[: engine.thread_count].tolist():
            node = engine.graph.nodes[engine.threads[thread].node]
            for register in (g.OWNED_REGISTER, *engine.graph.live[node.live : node.live_end].tolist()):
                held[thread, register] = self.register(thread, register)
        return held

    # Faults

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
        report, position = self.builder.events[node].instruction, self.engine.stack_top
        assert isinstance(report, ins.Report)
        (value,), term = self._stack_values(1, position), report.sources[position]
        if position >= len(report.terms) - report.neighbours:
            team = f"effectors, from 0 to {len(self.engine.owners) - 1}"
            raise HamError(f"neighbours must be {team}, but this is {show(value)}", term.place)
        if position < report.keys:
            line = f"given tiles({spell(term)}, low=..., high=..., bins=8)"
            raise HamError(
                f"this is a real value, which a table cannot hold; give its range, as in: {line}", term.place
            )
        raise HamError(
            f"tiles take numbers, but this is {'NaN' if isinstance(value, float) else kind_of(value)}", term.place
        )

    def untiled_state(self, thread: int, node: int) -> NoReturn:
        message = f"the state has real values, which a table cannot hold; add this as Top's first line: {self._untiled}"
        raise LimitError(message, self.builder.events[node].instruction.place)

    def endless_choices(self, thread: int, node: int) -> NoReturn:
        if node == NOBODY:
            message = f"{language_limits.LOOP_TURNS:,} choices have been made with no action between"
            raise LimitError(message, self._event(thread).instruction.place)
        chain = [self.situations[self.engine.visits[at].situation][1] for at in range(self.engine.visit_count)]
        raise Census(chain).refusal(f"{language_limits.CHOICE_CHAIN} choices in a row with no action")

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

    def learner_failed(self, thread: int, answer: int) -> int:
        if answer == answers.DIVERGED:
            advice = "lower learner.alpha or learner.lambda, or set learner.gamma below 1"
            self.callbacks.exception = Diverged(f"the learned values have diverged; {advice}")
            return FAULT
        runners = self.engine.decision.runners
        choosing = (runners[at].thread for at in range(self.engine.decision.runner_count) if runners[at].choosing)
        place = next((self._event(thread).instruction.place for thread in choosing), None)
        advice = 'use the learner decomposed, or learner.team="independent"'
        if answer == answers.TOO_MANY_ALTERNATIVES:
            message = f"the threads' alternatives multiply to more than {limits.JOINT_ALTERNATIVES:,}"
            raise LimitError(f"{message}, too many to weigh together; {advice}", place)
        if answer == answers.TABLE_FULL:
            message = f"the learned values have outgrown the limit of {limits.TABLE_BYTES >> 30} GB"
            raise LimitError(f"{message}; say what matters with 'given', or, for a team, {advice}", place)
        return FAULT
