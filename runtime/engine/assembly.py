"""Putting an engine together from a program, a domain and a learner."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from hamlang import limits
from hamlang.tiling import Tiling
from runtime import limits as engine_limits
from runtime.cache.cells import Heap
from runtime.cache.graph import Graph
from runtime.decisions.decision import WHOLE_STATE, Decision
from runtime.domains.contract import Environment
from runtime.domains.driver import Driver
from runtime.engine import evaluator, keys, lookahead, offer, threads, walk
from runtime.engine.discount import Discount
from runtime.engine.host import SMALLEST_HEAP, Host
from runtime.engine.state import Engine, Numbering, Progress
from runtime.learners.contract import Needs, Policy
from runtime.native import Struct
from runtime.native.interner import Interner
from runtime.native.random import Stream


class TilingTable:
    """Numbers tilings in the decision's arrays, the domain's own first."""

    def __init__(self, decision: Decision, state: Sequence[Tiling]) -> None:
        self._decision, self._tilings, self._axes = decision, 0, 0
        self.add = cache(self._add)
        decision.grow("parts", 1)
        decision.grow("reals", reals := sum(len(tiling.bins) for tiling in state))
        decision.parts[WHOLE_STATE] = (0, self.add(tuple(state)), len(state), 0, reals, 0, 0, 0)

    def _add(self, tilings: tuple[Tiling, ...]) -> int:
        decision, first = self._decision, self._tilings
        for tiling in tilings:
            decision.grow("tilings", self._tilings + 1)
            decision.tilings[self._tilings] = (self._axes, self._axes + len(tiling.bins), tiling.tilings)
            self._tilings += 1
            for low, high, bins in zip(tiling.low, tiling.high, tiling.bins, strict=True):
                decision.grow("axes", self._axes + 1)
                decision.axes[self._axes] = (low, bins / (high - low), bins)
                self._axes += 1
        return first


def new_decision(environment: Environment, random: Stream, frozen: bool, gamma: float) -> Decision:
    decision = Decision(
        random=random,
        frozen=frozen,
        gamma=gamma,
        shares=np.zeros(environment.effectors),
        shared=environment.shares_reward,
        floors=np.zeros(environment.effectors),
        last_earnings=np.zeros(environment.effectors),
        runner_of=np.zeros(environment.effectors),
        has_state_keys=environment.state_space.keys > 0,
        view_starts=[0, 1],
        view_parts=[WHOLE_STATE],
    )
    decision.grow("runners", environment.effectors)
    return decision


def new_engine(
    environment: Environment,
    driver: Driver,
    learner: Struct,
    needs: Needs,
    decision: Decision,
    graph: Graph,
    heap: Heap,
) -> Engine:
    interners: dict[str, Any] = {
        name: Interner() for name in ("situation_numbers", "menu_numbers", "case_numbers", "hop_numbers", "listed")
    }
    engine = Engine(
        graph=graph,
        heap=heap,
        domain=driver.kernel.state,
        learner=learner,
        port=driver.port,
        decision=decision,
        numbering=Numbering(alternatives=Interner(), keys=Interner(), states=Interner(), discovered=Interner()),
        progress=Progress(),
        discount=Discount(needs.fits_gamma, by_learner=needs.fits_gamma and needs.discounts_itself),
        evaluate=evaluator.evaluate,
        walk=walk.walk,
        locate=keys.locate,
        expand=lookahead.expand,
        offer=offer.offer,
        settle=threads.settle,
        max_steps=environment.max_steps,
        untiled=bool(environment.state_space.untiled),
        state_reals=environment.state_space.features,
        short_circuit=needs.short_circuit,
        needs_state=needs.state,
        observes=needs.state,
        needs_numbers=needs.numbers,
        bootstraps=needs.bootstraps,
        needs_levels=needs.levels,
        on_policy=needs.on_policy,
        acts_at_truncation=needs.acts_at_truncation,
        most_turns=limits.LOOP_TURNS,
        heap_limit=SMALLEST_HEAP,
        owners=np.zeros(environment.effectors),
        last_visits=np.zeros(environment.effectors),
        flattening=np.zeros(2 * limits.LIST_NESTING + 2),
        outcomes=np.zeros(engine_limits.RULE_CONDITIONS + 1),
        **interners,
    )
    engine.grow("default", 1)
    return engine


def connect(host: Host, policy: Policy) -> None:
    engine, callbacks, driver, kernel = host.engine, host.callbacks, host.driver, host.driver.kernel
    host.meet_alternative = policy.meet_alternative
    engine.alternatives_shown = 0 if policy.meet_alternative else sys.maxsize
    engine.discount.q = policy.q or engine.discount.q
    reset, step = host.observers.kernel_functions()
    engine.reset = callbacks.wrap(reset, kernel.state, driver.port)
    engine.step = callbacks.wrap(step, kernel.state, driver.port)
    engine.observe = callbacks.wrap(kernel.observe, kernel.state, driver.port)
    engine.sense = callbacks.wrap(kernel.sense, kernel.state, driver.port, numbers=1)
    engine.act = callbacks.wrap(policy.act, policy.state, engine.decision)
    if policy.learn and not engine.decision.frozen:
        engine.learns, engine.learn = True, callbacks.wrap(policy.learn, policy.state, engine.decision)
    if policy.record and not engine.decision.frozen:
        engine.records, engine.record = True, callbacks.wrap(policy.record, policy.state, engine.decision)
