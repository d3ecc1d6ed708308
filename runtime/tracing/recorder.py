"""Playing one frozen episode a step at a time, and noting all that can be seen."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, cast

from hamlang.machine.instructions import Act
from hamlang.machine.stacks import mapped, suspended
from hamlang.values import Value
from runtime.cache import graph as g
from runtime.cache.machine_states import describe
from runtime.cache.rule_book import line_of
from runtime.decisions.decision import Decision, Status
from runtime.domains.drawing import Shape
from runtime.engine.evaluator import evaluate
from runtime.episodes import ENDINGS
from runtime.learners.exploration import pick_untrained
from runtime.native import entry
from runtime.native.random import Stream
from runtime.session import Session
from runtime.tracing.menus import KnownRules, MenuReader
from runtime.tracing.narrating import Narration
from runtime.tracing.readings import Viewpoint, readings, rounded, spell_call
from runtime.tracing.trace import Step, Thread, Trace

Draw = Callable[[Any, Sequence[Shape]], Any]
"""From the kernel's state, and the shapes that mark the actions, to a picture."""


@entry
def _act_untrained(random: Stream, decision: Decision) -> int:
    """The learner `random` cannot stand in here: a trained session's menus join several choices into one."""
    pick_untrained(decision, random, True)
    return Status.DONE


class Recorder:
    """It draws none of the session's random numbers, so the episode is the one that would have been played unwatched.

    With `untrained`, that chance makes the episode's choices in the learner's place. The learner still plays the
    episodes before it, so it starts in the same state, whatever the domain carries over from those.
    """

    def __init__(self, session: Session, draw: Draw | None, untrained: Stream | None = None) -> None:
        self.session, self.host, self.engine = session, session.host, session.engine
        self.draw, self.untrained, self.narration = draw, untrained, Narration(session)
        self._decisions: list[tuple[Thread, ...]] = []
        self._rules: KnownRules = {}
        self._readings: dict[int, tuple[str, ...]] = {}  # each effector's own, in the present state
        self._read_at = -1

    def record(self, episode: int, most_steps: int) -> Trace:
        """`episode` counts from 1. Those before it are played unseen."""
        session, steps = self.session, list[Step]()
        session.run(episode - 1, None)
        if self.untrained:
            session.tuner.forget(self.untrained)
        self.engine.act = self.host.callbacks.wrap(self._act, session.policy.state, self.engine.decision)
        session.run(episode, session.steps)
        while session.episodes < episode and len(steps) < most_steps:
            steps.append(self._step(episode))
        ending = ENDINGS[session.take_log()[-1].ending] if session.episodes == episode else None
        last = self._present(()) if ending else replace(self._present(()), decisions=())  # Those are the next step's.
        tiled = self.engine.needs_numbers or bool(vars(self.engine.decision)["tilings"]["tilings"].any())
        cause = self.narration.ending() if ending == "terminated" else None
        return Trace((*steps, last), ending, tiled, cause, session.environment.max_steps)

    def _step(self, episode: int) -> Step:
        engine, acting, actions = self.engine, [], {}
        for number in dict.fromkeys(engine.owners.tolist()):
            if isinstance(act := self.host.builder.events[engine.threads[number].node].instruction, Act):
                thread, call = self._thread(number), (act.action.name, self._arguments(number))
                actions[thread.effectors[0]] = call
                meaning = self.narration.call(thread.effectors[0], *call)
                acting.append(replace(thread, action=spell_call(*call), meaning=meaning))
        self.narration.before_step(actions)
        step = self._present(self.narration.marks(actions) if self.draw else ())
        self.session.run(episode, self.session.steps + 1)
        return replace(step, acting=tuple(acting), reward=float(engine.port.reward), outcome=self.narration.outcome())

    def _present(self, marks: Sequence[Shape]) -> Step:
        decisions, self._decisions = tuple(self._decisions), []
        picture = self.draw(self.session.driver.kernel.state, marks) if self.draw else None
        return Step(readings(self.session, None), picture, decisions)

    def _act(self, state: Any, decision: Decision) -> int:
        status = (
            _act_untrained(self.untrained, decision) if self.untrained else self.session.policy.act(state, decision)
        )
        if status == Status.DONE:
            self._decisions.append(tuple(self._runner(state, decision, at) for at in range(decision.runner_count)))
        return status

    def _runner(self, state: Any, decision: Decision, index: int) -> Thread:
        runner, estimates = decision.runners[index], self.session.policy.estimates
        thread = self._thread(int(runner.thread))
        if not runner.choosing:
            return thread
        values = estimates(state, decision, index) if estimates and not self.untrained else None
        viewpoint = Viewpoint(self.session, thread.effectors, self.narration)
        return replace(thread, choice=MenuReader(self.host, index, values, self._rules, viewpoint).read())

    def _thread(self, thread: int) -> Thread:
        stack = mapped(self.host.stack_of(thread), rounded)
        owned = tuple(map(int, cast("tuple[int, ...]", self.host.register(thread, g.OWNED_REGISTER))))
        places = tuple(line_of(frame.instruction) for frame in stack)
        text = describe(stack if isinstance(stack[-1].instruction, Act) else suspended(stack))
        return Thread(owned, text, places, readings=self._own_readings(owned[0]) if len(owned) == 1 else ())

    def _own_readings(self, effector: int) -> tuple[str, ...]:
        if self._read_at != self.session.steps:
            self._readings, self._read_at = {}, self.session.steps
        if effector not in self._readings:
            self._readings[effector] = readings(self.session, effector)
        return self._readings[effector]

    def _arguments(self, thread: int) -> tuple[Value, ...]:
        """Worked out again, since the port has lost the names of constants."""
        engine, node = self.engine, int(self.engine.threads[thread].node)
        if count := engine.graph.nodes[node].values:
            evaluate(engine, thread, engine.graph.nodes[node].code)
        return tuple(self.host.codec.decode(*engine.stack.item(at)) for at in range(count))
