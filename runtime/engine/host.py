"""Python's side of the engine: cache misses, the operators' rare cases, and whatever else it asks for."""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable
from typing import Any, cast

import numpy as np

from hamlang.errors import HamError
from hamlang.machine import faults
from hamlang.machine import instructions as ins
from hamlang.machine.stacks import Stack, course_key, mapped, suspended, traced, without_recipes
from hamlang.machine.terms import evaluate
from hamlang.values import Value
from runtime import limits
from runtime.cache import graph as g
from runtime.cache.builder import Builder
from runtime.cache.cells import Codec
from runtime.cache.census import Census, LimitError
from runtime.cache.machine_states import MachineStates, with_needed_recipes, without_reals
from runtime.cache.positions import RealLists
from runtime.domains.driver import Driver
from runtime.engine.faults import FaultReporter
from runtime.engine.state import FAULT, NOBODY, Engine, Request
from runtime.helpers.observing import Observers

SMALLEST_HEAP = 1 << 16


class Host(FaultReporter):
    """Each `Request` is a method, on a thread and a number."""

    def __init__(
        self,
        engine: Engine,
        builder: Builder,
        codec: Codec,
        states: MachineStates,
        driver: Driver,
        observers: Observers,
    ) -> None:
        super().__init__(engine, builder, codec, states, driver, observers)
        self.output_line: Callable[[str], object] = lambda line: print(line, file=sys.stderr)
        self.meet_alternative: Callable[[Stack, Value], None] | None = None
        self._wholes, self._census = MachineStates(), Census()
        self._real_lists = RealLists(lambda: engine.numbering.alternatives.count, self.alternative)
        self._handlers = {request.value: getattr(self, request.name.lower()) for request in Request}
        engine.host = self.callbacks.wrap(self._serve, numbers=3)
        self.fit_graph()  # Top gets its effectors before any node exists.

    def _serve(self, request: int, thread: int, number: int) -> int:
        try:
            return self._handlers[request](thread, number) or 0
        except LimitError:
            raise
        except HamError as fault:  # Not fatal: it may lie down an alternative that is never chosen.
            self.callbacks.exception = fault
            return FAULT

    def explore(self, thread: int, edge: int) -> int:
        node = self.builder.explore(edge)
        self.fit_graph()
        return node

    def fit_graph(self) -> None:
        """For whatever the graph's newest nodes need."""
        engine, builder = self.engine, self.builder
        engine.grow("stack", builder.assembler.longest + 1)
        self._helper_calls.find_stack()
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

    def trace_fault(self, thread: int, node: int) -> int:
        if isinstance(fault := self.callbacks.exception, HamError):
            traced(fault, self.builder.events[node].stack)
        return FAULT

    def output(self, thread: int, node: int) -> None:
        self.output_line(faults.text(self._node_values(node)))

    def meet(self, thread: int, node: int) -> None:
        """Gives a new situation its machine state."""
        if len(self.situations) >= limits.MACHINE_STATES:
            raise self._census.refusal(f"{limits.MACHINE_STATES:,} machine states")
        event = self.builder.events[node]
        stack = with_needed_recipes(self._filled(thread, event.stack, without_reals))
        self._census.add(stack)
        choice = event.instruction if isinstance(event.instruction, ins.Choose) else None
        m = self.states.number(with_needed_recipes(suspended(stack)) if choice else stack)
        whole = self._wholes.number(without_recipes(stack))
        by_position = bool(choice and choice.may_list_reals and self._real_lists.is_by_position(stack))
        self.engine.grow("situations", len(self.situations) + 1)
        self.engine.situations[len(self.situations)] = (m, whole, NOBODY, 0, by_position, NOBODY)
        self.situations.append((node, stack))

    def meet_real(self, thread: int, situation: int) -> None:
        """Decides whether a real in a list that has no alternative yet gets one by its value or by its position."""
        engine, (_, stack) = self.engine, self.situations[situation]
        if not self._real_lists.wants_positions(stack):
            return
        engine.situations[situation].position_m = self.states.number(stack)
        # Frozen play goes on finding by value all that was learned by value.
        if (engine.learns or engine.records) and not self._real_lists.is_by_position(stack):
            self._real_lists.go_by_position(stack)
            for number, (_, other) in enumerate(self.situations):
                if other[-1].instruction is stack[-1].instruction:
                    engine.situations[number].by_position = self._real_lists.is_by_position(other)

    def show_alternatives(self, thread: int, number: int) -> None:
        assert self.meet_alternative
        for alternative in range(self.engine.alternatives_shown, self.engine.numbering.alternatives.count):
            self.meet_alternative(*self.alternative(alternative))
        self.engine.alternatives_shown = self.engine.numbering.alternatives.count

    def pass_action(self, thread: int, node: int) -> None:
        event, values, owned = self.builder.events[node], self._node_values(node), self._plain_thread(thread).owned
        assert isinstance(event.instruction, ins.Act)
        faults.check_action(event, values, owned)
        self.driver.command(owned[0], event.instruction.action, values)

    def fork_prospect(self, thread: int, node: int) -> int:
        return self._prospect(thread, self.builder.events[node].stack)

    def join_prospect(self, thread: int, node: int) -> int:
        return self._prospect(thread, self.builder.events[node].onward)

    def _prospect(self, thread: int, stack: Stack) -> int:
        def key(stack: Stack) -> Hashable:
            return course_key(mapped(stack, without_reals))

        engine, visited = self.engine, set()
        for effector, at in enumerate(engine.last_visits.tolist()):
            while at != NOBODY:
                situation, _, at = engine.visits.item(at)
                visited.add((effector, key(self.situations[situation][1])))

        def seen(effector: int, stack: Stack) -> bool:
            return (effector, key(stack)) in visited

        return self._plain_thread(thread).prospect(self._filled(thread, stack), seen)

    def collect(self, thread: int, number: int) -> None:
        """Empties the heap of all but the lists that can still be read."""
        engine = self.engine
        held = self.held_values()
        engine.heap.top = 0
        self.builder.assembler.reload_constants()
        for place, value in held.items():
            engine.registers[place] = self.codec.encode(value)
        engine.heap_limit = max(SMALLEST_HEAP, 4 * engine.heap.top)

    def held_values(self) -> dict[tuple[int, int], Value]:
        """What the threads' live registers hold, by thread and register."""
        engine, held = self.engine, {}
        for thread in engine.order[: engine.thread_count].tolist():
            node = engine.graph.nodes[engine.threads[thread].node]
            for register in (g.OWNED_REGISTER, *engine.graph.live[node.live : node.live_end].tolist()):
                held[thread, register] = self.register(thread, register)
        return held
