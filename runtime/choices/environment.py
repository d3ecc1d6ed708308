"""The environment itself: a session whose learner pauses at every choice."""

from __future__ import annotations

import secrets
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from numpy.typing import NDArray

from hamlang.errors import HamError
from hamlang.machine import instructions as ins
from hamlang.values import show
from runtime import episodes
from runtime.choices.encoding import ActionNumbers, StackEncoder, state_encoder
from runtime.domains.contract import Environment
from runtime.engine import loop
from runtime.learners import decision as moments
from runtime.learners.contract import Learner, Needs, Policy
from runtime.learners.decision import Decision, may_exit
from runtime.native import Struct
from runtime.options import require_range
from runtime.session import Session
from runtime.setup import Setup, require_count

Observation = NDArray[np.float32]

_LARGEST = float(np.finfo(np.float32).max)
_CHOICELESS_EPISODES = 1000
_MENUS_KEPT = 256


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

    def open(self, environment: Environment) -> Policy:
        return self.policy


class ChoiceEnv(gymnasium.Env[Observation, int]):
    """One step is one thread's choice. Threads that choose together take turns, with no time between."""

    def __init__(
        self, setup: Setup, actions: int | None = None, gamma: float = 1.0, machine_state: bool = True
    ) -> None:
        require_range("gamma", gamma, 0, 1)
        require_count("actions", 1 if actions is None else actions)
        learner = _Outsider(Policy(Struct(), self._hear), gamma)
        self._session = session = Session(setup.checked, setup.environment, learner, seed=0)
        session.driver.rewind(secrets.randbits(63))
        self._numbers = ActionNumbers(session.codes, session.driver, actions)
        size, self._encode_state = state_encoder(setup.environment, session.driver)
        self._stacks = StackEncoder(session.codes) if machine_state else None
        self._team = setup.environment.effectors if setup.environment.effectors > 1 else 0
        size += self._stacks.size + self._team if self._stacks else 0
        self.observation_space = gymnasium.spaces.Box(-_LARGEST, _LARGEST, (size,), np.float32)
        self.action_space = gymnasium.spaces.Discrete(self._numbers.count)  # type: ignore[assignment]

        self._offer = lru_cache(_MENUS_KEPT)(self._read_menu)
        self._runner: int | None = None  # whose turn it is; None between episodes
        self._leaves: dict[int, int] = {}  # by action
        self._observation = np.zeros(size, np.float32)
        self._about: dict[str, Any] = {}
        self._reward, self._elapsed, self._closed = 0.0, 0, False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Runs to the first choice. Any reward on the way is paid with the first step."""
        super().reset(seed=seed)
        if seed is not None:
            self._session.driver.rewind(seed)
        for _ in range(_CHOICELESS_EPISODES):
            self._session.drop_episode()
            self._reward = 0.0
            if self._run() is None:
                return self._observation.copy(), self._info()
        raise HamError(f"{_CHOICELESS_EPISODES:,} episodes in a row ended before their first choice")

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """A masked action stands for one of those allowed, and `info["replaced"]` says so."""
        if self._runner is None:
            raise gymnasium.error.ResetNeeded("the episode is over or has not begun: call reset()")
        action = int(action)
        if not 0 <= action < self._numbers.count:
            raise HamError(f"the action {action} is outside {self.action_space}")
        decision, allowed = self._session.engine.decision, sorted(self._leaves)
        replaced = action not in self._leaves
        decision.runners[self._runner].pick = self._leaves[allowed[action % len(allowed)] if replaced else action]
        ending, self._elapsed = None, 0
        if self._runner + 1 < decision.runner_count:
            self._runner += 1
            self._present(self._runner)
        else:
            ending = self._run()
        reward, self._reward, truncated = self._reward, 0.0, ending == episodes.TRUNCATED
        info = self._info() | {"replaced": replaced}
        return self._observation.copy(), reward, ending is not None and not truncated, truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The present mask, under the name that sb3-contrib looks for."""
        mask = np.zeros(self._numbers.count, bool)
        mask[list(self._leaves) or slice(None)] = True
        return mask

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._session.driver.kernel.close()

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self.action_masks().astype(np.int8), "elapsed": self._elapsed, **self._about}

    def _run(self) -> int | None:
        """Goes on to the next choice, or else returns how the episode ended."""
        session, self._runner = self._session, None
        if session.run(session.episodes + 1, None) == loop.PAUSED:
            self._runner = 0
            return None
        return int(session.take_log()[-1].ending)

    def _hear(self, state: Struct, decision: Decision) -> int:
        """An episode that has terminated keeps its last observation: a domain's sensors need not work there."""
        self._reward, self._elapsed = self._reward + decision.reward, decision.elapsed
        self._leaves, self._about = {}, {}
        if decision.moment <= moments.LAST_CHOICE:
            self._present(0)
        elif decision.moment == moments.STRANDED:
            self._observe(0, None)
        return moments.PAUSE if decision.moment == moments.CHOOSE else moments.DONE

    def _present(self, index: int) -> None:
        decision = self._session.engine.decision
        runner = decision.runners[index]
        label, self._leaves, texts = self._offer(int(runner.menu), not decision.grouped or may_exit(decision, index))
        effector = int(runner.effector)
        self._about = {"choice": label, "alternatives": dict(texts), "effector": effector}
        self._observe(effector, int(runner.thread))

    def _read_menu(self, number: int, exit_allowed: bool) -> _Offer:
        decision, host = self._session.engine.decision, self._session.host
        menu = decision.menus[number]
        items = {leaf: decision.items[decision.leaves[menu.leaves + leaf]] for leaf in range(menu.leaf_count)}
        items = {leaf: item for leaf, item in items.items() if exit_allowed or not item.exits}
        stacks, elements = zip(*(host.alternative(item.option) for item in items.values()), strict=True)
        choose = stacks[0][-1].instruction
        assert isinstance(choose, ins.Choose)
        positions = [int(item.position) for item in items.values()]
        actions = self._numbers.of(choose, positions, list(elements))
        texts = [choose.texts[position] for position in positions] if choose.targets else map(show, elements)
        return _Offer(choose.label, dict(zip(actions, items, strict=True)), dict(zip(actions, texts, strict=True)))

    def _observe(self, effector: int, thread: int | None) -> None:
        session = self._session
        kernel, port = session.driver.kernel, session.driver.port
        kernel.observe(kernel.state, port)
        rank = port.ranking.tolist().index(effector)
        port.ranking.sort()  # The engine lines threads up by this, and must not do so by a state that has passed.
        parts = [self._encode_state(effector)]
        if self._stacks:
            stack = () if thread is None else session.host.stack_of(thread)
            parts += [self._stacks.encode(stack), np.arange(self._team) == rank]
        self._observation = np.concatenate(parts).clip(-_LARGEST, _LARGEST).astype(np.float32)
