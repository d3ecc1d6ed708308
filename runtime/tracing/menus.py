"""A runner's menu as a tree of choices, with the learner's values and the rule behind each short circuit."""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from hamlang.machine.instructions import Choose
from hamlang.machine.interpreter import Event, alternatives
from hamlang.machine.stacks import Stack, suspended
from runtime.cache.machine_states import describe
from runtime.cache.rule_book import InternalTransition, line_of, rules_of, spell_alternative
from runtime.cache.rules import Condition
from runtime.engine.alternatives import bind
from runtime.engine.evaluator import evaluate
from runtime.engine.host import Host
from runtime.engine.keys import locate
from runtime.engine.walk import walk
from runtime.learners.contract import Estimate
from runtime.tracing.readings import Viewpoint, given_lines
from runtime.tracing.trace import Alternative, Choice

LEAVES_SHOWN = 40

KnownRules: TypeAlias = dict[Hashable, tuple[Condition, ...]]
"""The conditions of the internal transitions that have been spelled out so far."""


class MenuReader:
    """Use it between the learner's answer and the threads' next move. It leaves the thread as it found it."""

    def __init__(
        self, host: Host, runner: int, estimates: Sequence[Estimate] | None, rules: KnownRules, viewpoint: Viewpoint
    ) -> None:
        self.viewpoint = viewpoint
        self.host, self.engine, self.estimates, self.rules = host, host.engine, estimates, rules
        decision = host.engine.decision
        own = decision.runners[runner]
        self.items, self.thread, self.pick = decision.items, int(own.thread), int(own.pick)
        self.root = int(decision.menus[own.menu].root)
        # Python reads a record's fields slowly, so those that shape the tree are read once.
        tree = np.asarray(self.items)[self.root : self.items[self.root].end]
        self.ends: dict[int, int] = dict(enumerate(tree["end"].tolist(), self.root))
        self.positions: dict[int, int] = dict(enumerate(tree["position"].tolist(), self.root))
        self.leaves = dict(enumerate(map(range, tree["first_leaf"].tolist(), tree["leaf_end"].tolist()), self.root))
        leaves = self.leaves[self.root]
        best_first = sorted(leaves, key=lambda leaf: (leaf != self.pick, -estimates[leaf].value if estimates else 0))
        self.shown = best_first[:LEAVES_SHOWN]

    def read(self) -> Choice:
        engine = self.engine
        own, event = engine.threads.item(self.thread), self.viewpoint.run(self.host.stack_of(self.thread))
        engine.looking = True
        try:
            return _without_shared_meaning(self._choice(self.root, engine.threads[self.thread].situation, event, ()))
        finally:
            engine.looking, engine.threads[self.thread] = False, own

    def _choice(self, parent: int, situation: int, event: Event | None, read: Collection[Hashable]) -> Choice:
        """`event` has the variables' values, which a situation lacks. `read` has the `given` lines read above it."""
        stack = self.host.situations[situation][1]
        choose, offered = cast("Choose", stack[-1].instruction), children(self.ends, parent)
        event = event if event and event.instruction is choose else None  # A sensor may break its word, and vary.
        lines = given_lines(event) if event else {}
        given = self.viewpoint.given(event, [lines[key] for key in lines if key not in read]) if event else ()
        onward = dict(enumerate(way for _, way in alternatives(event))) if event else {}
        listed = tuple(
            self._alternative(child, situation, onward.get(self.positions[child]), event, lines)
            for child in offered
            if any(leaf in self.leaves[child] for leaf in self.shown)
        )
        text, omitted = describe(suspended(stack)), len(offered) - len(listed)
        return Choice(choose.label, line_of(choose), text, self._visits(parent), listed, omitted, given)

    def _alternative(
        self, at: int, situation: int, onward: Stack | None, event: Event | None, read: Collection[Hashable]
    ) -> Alternative:
        leaves = self.leaves[at]
        choice = self.host.builder.events[self.host.situations[situation][0]]
        text = spell_alternative(choice, self.host.alternative(self.items[at].alternative)[1])
        best = max((self.estimates[leaf] for leaf in leaves), key=lambda each: each.value) if self.estimates else None
        value = best.value if best and math.isfinite(best.value) else None
        known = text, self.pick in leaves, value, self._visits(at)
        if self.ends[at] == at + 1:
            meaning = self.viewpoint.meaning(onward, event) if onward and event else None
            return Alternative(*known, best.parts if best and value is not None else (), meaning=meaning)
        when, then = self._follow(at, situation, self.viewpoint.run(onward) if onward else None, read)
        return Alternative(*known, when=when, then=_without_shared_meaning(then), meaning=_shared_meaning(then))

    def _follow(
        self, at: int, situation: int, event: Event | None, read: Collection[Hashable]
    ) -> tuple[tuple[Condition, ...], Choice]:
        """Walks the internal transition as the look-ahead did, to learn which tests it passes in this state."""
        engine, thread, item = self.engine, self.thread, self.items[at]
        start, stack = self.host.situations[situation]
        node, registers = engine.graph.nodes[start], vars(engine)["registers"][thread].copy()
        register = node.register
        edge = int(node.edges + 1 + (0 if register else item.position))
        if register:
            evaluate(engine, thread, node.code)
            bind(engine, thread, start, engine.stack[0].bits + 1, item.position, item.alternative)
        engine.outcome_count = engine.trail_top = engine.threads[thread].turns = 0
        stop = walk(engine, thread, edge)
        outcomes, end = engine.outcomes[: engine.outcome_count].tolist(), locate(engine, thread, stop)
        key = situation, int(item.alternative), edge, end, *outcomes
        if key not in self.rules and len(outcomes) < len(engine.outcomes):  # The engine keeps no longer list of tests.
            alternative = self.host.alternative(item.alternative)[1]
            transition = InternalTransition(start, stack, alternative, edge, outcomes, self.host.situations[end][1], 1)
            self.rules[key] = rules_of(self.host.builder, [transition], ())[0].cases[0].when
        then = self._choice(at, end, event, read)
        vars(engine)["registers"][thread, : len(registers)] = registers
        return self.rules.get(key, ()), then

    def _visits(self, at: int) -> int | None:
        return sum(self.estimates[leaf].visits for leaf in self.leaves[at]) if self.estimates else None


def children(ends: Mapping[int, int] | NDArray[Any], parent: int) -> list[int]:
    """The items of a choice's alternatives, from where each item's descendants end."""
    found, child = [], parent + 1
    while child < ends[parent]:
        found.append(child)
        child = ends[child]
    return found


def _shared_meaning(choice: Choice) -> str | None:
    meanings = {each.meaning for each in choice.alternatives}
    return meanings.pop() if len(meanings) == 1 and not choice.omitted else None


def _without_shared_meaning(choice: Choice) -> Choice:
    """What several alternatives all mean was settled before this choice, and is said there."""
    if len(choice.alternatives) == 1 or not _shared_meaning(choice):
        return choice
    return replace(choice, alternatives=tuple(replace(each, meaning=None) for each in choice.alternatives))
