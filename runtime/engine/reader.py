"""The engine's state as the interpreter's values and stacks."""

from __future__ import annotations

from collections.abc import Callable
from typing import cast

from hamlang.machine.instructions import Choose
from hamlang.machine.interpreter import Event
from hamlang.machine.stacks import Stack, mapped, without_recipes
from hamlang.machine.terms import Register, Term
from hamlang.machine.thread import Thread
from hamlang.nesting import NestedCall
from hamlang.values import Value
from hamlang.vocabulary import TUNED, Sensor
from runtime.cache import graph as g
from runtime.cache.assembler import register_of
from runtime.cache.builder import Builder
from runtime.cache.cells import Codec
from runtime.cache.machine_states import MachineStates
from runtime.cache.positions import Position
from runtime.domains.driver import Driver
from runtime.engine.callbacks import Callbacks
from runtime.engine.helper_calls import HelperCalls
from runtime.engine.state import Engine
from runtime.helpers.calling import Helpers
from runtime.helpers.observing import Observers


class Reader:
    tuned: Callable[[int], float]
    """This episode's value of the tuned real with this number."""

    def __init__(
        self,
        engine: Engine,
        builder: Builder,
        codec: Codec,
        states: MachineStates,
        driver: Driver,
        observers: Observers,
    ) -> None:
        self.engine, self.builder, self.codec, self.states, self.driver = engine, builder, codec, states, driver
        self.callbacks, self.observers = Callbacks(engine), observers
        helpers = Helpers(driver.reader, observers.instances)
        self._helper_calls = HelperCalls(engine, builder.assembler.sites, codec, self.callbacks, helpers)
        self.situations: list[tuple[int, Stack]] = []  # each one's node, and its stack with the values filled in

    def _stack_values(self, count: int, first: int = 0) -> tuple[Value, ...]:
        return tuple(self.codec.decode(*self.engine.stack.item(at)) for at in range(first, first + count))

    def _node_values(self, node: int) -> tuple[Value, ...]:
        return self._stack_values(len(self.builder.events[node].terms))

    def register(self, thread: int, register: int) -> Value:
        return self.codec.decode(*self.engine.registers.item(thread, register))

    def alternative(self, number: int) -> tuple[Stack, Value]:
        """What an alternative's number stands for: m at a choice, and its position or element."""
        m, *words = self.engine.numbering.alternatives.key(number)
        stack = self.states.stacks[m]
        if len(words) > 1:
            return stack, self.codec.decode_flat(words)
        is_listed = isinstance(choice := stack[-1].instruction, Choose) and not choice.targets
        return stack, Position(words[0]) if is_listed else words[0]

    def _filled(self, thread: int, stack: Stack, change: Callable[[Value], Term] = lambda value: value) -> Stack:
        return mapped(stack, lambda v: change(self.register(thread, register_of(v))) if isinstance(v, Register) else v)

    def stack_of(self, thread: int) -> Stack:
        """Where a thread stands, with the values of its live variables."""
        return self._filled(thread, without_recipes(self._event(thread).stack))

    def _plain_thread(self, thread: int) -> Thread:
        return Thread(self.sense, cast("tuple[int, ...]", self.register(thread, g.OWNED_REGISTER)))

    def sense(self, sensor: Sensor, effector: int, arguments: tuple[Value, ...]) -> Value:
        if sensor is TUNED:
            return self.tuned(cast("int", arguments[0]))
        if isinstance(sensor, NestedCall):
            return self._helper_calls.value(sensor, effector, arguments)
        return self.driver.sense(sensor, effector, arguments)

    def _event(self, thread: int) -> Event:
        return self.builder.events[self.engine.threads[thread].node]
