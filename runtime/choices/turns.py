"""A session whose learner pauses at every choice."""

from __future__ import annotations

from collections import UserDict
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from hamlang.checked import Checked
from hamlang.errors import HamError
from hamlang.machine import instructions as ins
from hamlang.ranges import MOST_ON_A_GRID
from hamlang.values import show
from runtime import episodes
from runtime.choices.encoding import ActionNumbers, StackEncoder, state_encoder
from runtime.decisions.decision import Decision, Reached, Status, has_menus, may_exit
from runtime.domains.episode_seeds import global_seed
from runtime.engine import loop
from runtime.learners.contract import Learner, Needs, Policy, Problem
from runtime.native import Struct
from runtime.session import Session
from runtime.setup import Setup

Observation = NDArray[np.float32]

LARGEST = float(np.finfo(np.float32).max)
_CHOICELESS_EPISODES = 1000
_MENUS_KEPT = 256


class Texts(UserDict[int, str]):
    """Not a dict, which Gymnasium's vector environments would take for a nested `info` whose keys are strings."""


class _Offer(NamedTuple):
    label: str
    leaves: dict[int, int]  # by action
    texts: dict[int, str]


@dataclass(frozen=True)
class _Outsider(Learner):
    policy: Policy
    gamma: float

    @property
    def needs(self) -> Needs:
        return Needs(state=False, gamma=self.gamma)

    def open(self, problem: Problem) -> Policy:
        return self.policy


def _untuned(checked: Checked) -> Checked:
    """The learner outside picks every real, from its grid."""
    for place, each in checked.ranges.items():
        if each.count > MOST_ON_A_GRID:
            raise HamError(f"choice_env offers at most {MOST_ON_A_GRID} reals of a list, not {each.count}", place)
    return replace(checked, ranges={place: replace(each, tuned=False) for place, each in checked.ranges.items()})


class Turns:
    """One step is one thread's choice. Threads that choose together take turns, with no time between."""

    def __init__(self, setup: Setup, actions: int | None, gamma: float, machine_state: bool) -> None:
        learner = _Outsider(Policy(Struct(), act=lambda state, decision: Status.PAUSE, learn=self._hear), gamma)
        self.folder = setup.folder
        self.session = session = Session(_untuned(setup.checked), setup.environment, learner, seed=0)
        self.numbers = ActionNumbers(session.codes, session.driver, actions)
        size, self._encode_state = state_encoder(setup.environment, session.driver)
        self._stacks = StackEncoder(session.codes) if machine_state else None
        self._team = setup.environment.effectors if setup.environment.effectors > 1 else 0
        size += self._stacks.size + self._team if self._stacks else 0

        self._offer = lru_cache(_MENUS_KEPT)(self._read_menu)
        self.runner: int | None = None  # whose turn it is; None between episodes
        self.observation = np.zeros(size, np.float32)
        self._leaves: dict[int, int] = {}  # by action
        self._about: dict[str, Any] = {}
        self._reward, self._elapsed, self._runs = 0.0, 0, 0

    def reset(self) -> tuple[Observation, dict[str, Any]]:
        for _ in range(_CHOICELESS_EPISODES):
            self.session.drop_episode()
            self._reward, self._runs = 0.0, 0
            if self._run() is None:
                return self.observation.copy(), self._info()
        raise HamError(f"{_CHOICELESS_EPISODES:,} episodes in a row ended before their first choice")

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        assert self.runner is not None
        decision, allowed = self.session.engine.decision, sorted(self._leaves)
        replaced = action not in self._leaves
        decision.runners[self.runner].pick = self._leaves[allowed[action % len(allowed)] if replaced else action]
        ending, self._elapsed = None, 0
        if self.runner + 1 < decision.runner_count:
            self.runner += 1
            with self.folder:
                self._present(self.runner)
        else:
            ending = self._run()
        reward, self._reward, truncated = self._reward, 0.0, ending == episodes.TRUNCATED
        info = self._info() | {"replaced": replaced}
        return self.observation.copy(), reward, ending is not None and not truncated, truncated, info

    def mask(self) -> NDArray[np.bool_]:
        mask = np.zeros(self.numbers.count, bool)
        mask[list(self._leaves) or slice(None)] = True
        return mask

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self.mask().astype(np.int8), "elapsed": self._elapsed, **self._about}

    def _run(self) -> int | None:
        """Goes on to the next choice, or else returns how the episode ended."""
        session, port, self.runner = self.session, self.session.driver.port, None
        if session.driver.kernel.may_draw_globally:  # Only for this call: the learner outside may use them too.
            self._runs += 1
            port.global_generators.seed((global_seed(port.random) + self._runs) % 2**32)
        try:
            with self.folder:
                status = session.run(session.episodes + 1, None)
        finally:
            port.global_generators.give_back()
        if status == loop.Stop.PAUSED:
            self.runner = 0
            return None
        return int(session.take_log()[-1].ending)

    def _hear(self, state: Struct, decision: Decision) -> int:
        """An episode that has terminated keeps its last observation: a domain's sensors need not work there."""
        self._reward, self._elapsed = self._reward + decision.reward, decision.elapsed
        self._leaves, self._about = {}, {}
        if has_menus(decision):
            self._present(0)
        elif decision.reached == Reached.TRUNCATED_IN_ACTION:
            self._observe(0, None)
        return Status.DONE

    def _present(self, index: int) -> None:
        decision = self.session.engine.decision
        runner = decision.runners[index]
        label, self._leaves, texts = self._offer(int(runner.menu), not decision.grouped or may_exit(decision, index))
        effector = int(runner.effector)
        self._about = {"choice": label, "alternatives": Texts(texts), "effector": effector}
        self._observe(effector, int(runner.thread))

    def _read_menu(self, number: int, exit_allowed: bool) -> _Offer:
        decision, host = self.session.engine.decision, self.session.host
        menu = decision.menus[number]
        items = {leaf: decision.items[decision.leaves[menu.leaves + leaf]] for leaf in range(menu.leaf_count)}
        items = {leaf: item for leaf, item in items.items() if exit_allowed or not item.exits}
        stacks, elements = zip(*(host.alternative(item.alternative) for item in items.values()), strict=True)
        choose = stacks[0][-1].instruction
        assert isinstance(choose, ins.Choose)
        positions = [int(item.position) for item in items.values()]
        actions = self.numbers.of(choose, positions, list(elements))
        texts = [choose.texts[position] for position in positions] if choose.targets else map(show, elements)
        if choose.pick:
            texts = [choose.pick.spell(cast("int", element)) for element in elements]
        return _Offer(choose.label, dict(zip(actions, items, strict=True)), dict(zip(actions, texts, strict=True)))

    def _observe(self, effector: int, thread: int | None) -> None:
        session = self.session
        kernel, port = session.driver.kernel, session.driver.port
        kernel.observe(kernel.state, port)
        rank = port.ranking.tolist().index(effector)
        port.ranking.sort()  # The engine lines threads up by this, and must not do so by a state that has passed.
        parts = [self._encode_state(effector)]
        if self._stacks:
            stack = () if thread is None else session.host.stack_of(thread)
            parts += [self._stacks.encode(stack), np.arange(self._team) == rank]
        self.observation = np.concatenate(parts).clip(-LARGEST, LARGEST).astype(np.float32)
