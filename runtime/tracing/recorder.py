"""Playing one frozen episode a step at a time, and noting all that can be seen."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

from hamlang.errors import HamError
from hamlang.machine.instructions import Act
from hamlang.machine.stacks import mapped, suspended
from hamlang.values import Value, show
from runtime.cache import graph as g
from runtime.cache.machine_states import describe
from runtime.cache.rule_book import line_of
from runtime.domains.drawing import Picture
from runtime.engine.evaluator import evaluate
from runtime.episodes import ENDINGS
from runtime.learners.decision import CHOOSE, DONE, Decision
from runtime.session import Session
from runtime.tracing.menus import KnownRules, MenuReader
from runtime.tracing.trace import Step, Thread, Trace

_LONGEST_READING = 200


class Recorder:
    """It draws no random number, so the episode is the one that the session would have played unwatched."""

    def __init__(self, session: Session, draw: Callable[[Any], Picture] | None) -> None:
        self.session, self.host, self.engine, self.draw = session, session.host, session.engine, draw
        self._decisions: list[tuple[Thread, ...]] = []
        self._rules: KnownRules = {}

    def record(self, episode: int, most_steps: int) -> Trace:
        """`episode` counts from 1. Those before it are played unseen."""
        session, steps = self.session, list[Step]()
        session.run(episode - 1, None)
        self.engine.decide = self.host.callbacks.address(self._decide, session.policy.state, self.engine.decision)
        session.run(episode, session.steps)
        while session.episodes < episode and len(steps) < most_steps:
            step = replace(self._present(), acting=tuple(self._acting()))
            session.run(episode, session.steps + 1)
            steps.append(replace(step, reward=float(self.engine.port.reward)))
        ending = ENDINGS[session.take_log()[-1].ending] if session.episodes == episode else None
        tiled = bool(vars(self.engine.decision)["tilings"]["tilings"].any())
        return Trace((*steps, self._present()), ending, tiled)

    def _present(self) -> Step:
        decisions, self._decisions = tuple(self._decisions), []
        return Step(self._readings(None), self.draw(self.session.driver.kernel.state) if self.draw else None, decisions)

    def _decide(self, state: Any, decision: Decision) -> int:
        answer = self.session.policy.decide(state, decision)
        if answer == DONE and decision.moment == CHOOSE:
            self._decisions.append(tuple(self._runner(state, decision, at) for at in range(decision.runner_count)))
        return answer

    def _runner(self, state: Any, decision: Decision, index: int) -> Thread:
        runner, estimates = decision.runners[index], self.session.policy.estimates
        thread = self._thread(int(runner.thread))
        if not runner.choosing:
            return thread
        values = estimates(state, decision, index) if estimates else None
        choice = MenuReader(self.host, index, values, self._rules).read()
        return replace(thread, choice=choice, readings=self._readings(thread.effectors[0]) if runner.alone else ())

    def _acting(self) -> Iterator[Thread]:
        engine = self.engine
        for thread in dict.fromkeys(engine.owners.tolist()):
            if engine.graph.nodes[engine.threads[thread].node].kind == g.ACT:
                yield self._thread(thread)

    def _thread(self, thread: int) -> Thread:
        stack = mapped(self.host.stack_of(thread), _rounded)
        owned = cast("tuple[int, ...]", self.host.register(thread, g.OWNED_REGISTER))
        places, last = tuple(line_of(frame.instruction) for frame in stack), stack[-1].instruction
        if isinstance(last, Act):
            return Thread(
                tuple(map(int, owned)), describe(stack), places, f"{last.action.name}({self._arguments(thread)})"
            )
        return Thread(tuple(map(int, owned)), describe(suspended(stack)), places)

    def _arguments(self, thread: int) -> str:
        """Worked out again, since the port has lost the names of constants."""
        engine = self.engine
        node = engine.graph.nodes[engine.threads[thread].node]
        if node.values:
            evaluate(engine, thread, int(node.code))
        return ", ".join(_brief(self.host.codec.decode(*engine.stack.item(at))) for at in range(node.values))

    def _readings(self, effector: int | None) -> tuple[str, ...]:
        """An effector's own or, with none, those that are shared. A lone effector's all count as shared."""
        readings, team = [], self.session.environment.effectors > 1
        for sensor in self.session.environment.vocabulary.sensors:
            if not sensor.parameters and (sensor.personal and team) == (effector is not None):
                with suppress(HamError):  # A sensor may have no answer in a state where the program never asks.
                    readings.append(f"{sensor.name}()={_brief(self.session.driver.sense(sensor, effector or 0, ()))}")
        return tuple(readings)


def _rounded(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_rounded, value))
    return float(f"{value:.4g}") if isinstance(value, float) else value


def _brief(value: Value) -> str:
    text = show(_rounded(value))
    return text if len(text) <= _LONGEST_READING else f"{text[:_LONGEST_READING]}..."
