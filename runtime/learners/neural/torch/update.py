"""One step of training in torch: double Q-learning on a batch of replayed choices, by Adam."""

from __future__ import annotations

import math
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from runtime.domains.foreign import blaming
from runtime.learners.contract import Diverged
from runtime.learners.neural.learner import Pending
from runtime.learners.neural.replay import ENDED, Replay
from runtime.learners.neural.returns import Returns, draw
from runtime.modules.isolation import own_chance
from runtime.native import Struct, entry
from runtime.native.audit import Audit
from runtime.native.random import Stream
from runtime.native.tables import Integers
from runtime.values.contract import note_surprise
from runtime.values.network.units import Role
from runtime.values.torch.batches import input_sums, output_sums, padded_ranges
from runtime.values.torch.function import ModuleNetwork
from runtime.values.torch.model import States, Sums, arrays_of, assign

_EVERY = 4
"""It makes one in so many of the updates that are due, as DQN does, since each costs far more than a choice."""
_RATE_SHARE = 0.5
"""Of the built-in network's step, whose layer normalisation a module may lack."""
_FOLLOWING = 0.04
"""The share of the way that the steady weights move toward the picking ones, at each update."""
_MEMORY = 0.996
"""Of the targets' mean and deviation."""
_LONGEST_GRADIENT = 10.0
_MOMENTS = ("exp_avg", "exp_avg_sq")


class ModuleTrainer(Struct):
    """The checkpoint holds it: the learner's own state, the picking weights and Adam's."""

    learner: Pending
    target_mean: float  # fading, like the next two
    target_variance: float
    target_weight: float

    def __init__(self, network: ModuleNetwork, learner: Pending) -> None:
        super().__init__(learner=learner)
        self._network, self._returns = network, Returns()
        self._weights = {name: each for name, each in network.picking.named_parameters() if each.requires_grad}
        self._adam = torch.optim.Adam(self._weights.values())

    def update(self, random: Stream, rate: float) -> float:
        """Returns the root mean square of the batch's errors."""
        network, replay, returns = self._network, self.learner.replay, self._returns
        self.learner.progress.updates += 1
        if self.learner.progress.updates % _EVERY:
            return 0.0
        _draw(returns, replay, random)
        if not returns.count:
            return 0.0
        with own_chance(random.state, network.picking.device):
            with torch.no_grad():
                targets = self._targets()
                self._rescale(targets)
            surprise = self._descend(returns.taken[: returns.count], targets, rate)
        self._follow()
        note_surprise(network, surprise)
        return surprise

    def _states(self, numbers: Integers) -> States:
        replay, choices = self.learner.replay, np.asarray(self.learner.replay.choices)
        ends, own = choices["observations_end"], choices[numbers]
        ranges = zip(np.where(numbers > 0, ends[numbers - 1], 0), ends[numbers], strict=True)
        unpacked = b"".join(zlib.decompress(replay.observations[first:end].data) for first, end in ranges)
        inputs = input_sums(self._network.units, replay.inputs, own["inputs"], own["inputs_end"])
        return States(np.frombuffer(unpacked, self._network.record), inputs)

    def _cells(self, numbers: Integers, only_picks: bool) -> Sums:
        replay = self.learner.replay
        own = np.asarray(replay.choices)[numbers]
        firsts, ends = replay.menu_starts[own["menu"]], replay.menu_starts[own["menu"] + 1]
        at = (firsts + own["pick"])[:, None] if only_picks else padded_ranges(firsts, ends)
        return output_sums(np.asarray(replay.outputs)[at], own["state"])

    def _targets(self) -> NDArray[np.float64]:
        """The picking weights pick the next leaf, and the steady ones say what it is worth."""
        network, returns = self._network, self._returns
        targets, goes_on = returns.rewards[: returns.count].copy(), returns.reached[: returns.count] != ENDED
        if len(reached := returns.reached[: returns.count][goes_on]):
            arrivals = self._states(reached), self._cells(reached, only_picks=False)
            best = network.picking(*arrivals).argmax(1, keepdim=True)
            values = network.values_of(network.steady(*arrivals).gather(1, best)[:, 0])
            targets[goes_on] += returns.discounts[: returns.count][goes_on] * values
        return targets

    def _rescale(self, targets: NDArray[np.float64]) -> None:
        """Keeps the outputs near unit size, and changes no value by that (van Hasselt and others, 2016b)."""
        network = self._network
        self.target_weight = _MEMORY * self.target_weight + 1
        self.target_mean += (targets.mean() - self.target_mean) / self.target_weight
        self.target_variance += (np.mean((targets - self.target_mean) ** 2) - self.target_variance) / self.target_weight
        spread = math.sqrt(self.target_variance)
        if not spread > 1e-6 * abs(self.target_mean):  # The targets differ by rounding alone.
            return
        ratio, offset = network.spread / spread, (network.centre - self.target_mean) / spread
        network.centre, network.spread = self.target_mean, spread
        is_output = np.asarray(network.units.rows)["role"][: len(network.steady.rows), None] >= Role.STATE
        for model in (network.picking, network.steady):
            model.rows.mul_(model.tensor(np.where(is_output, ratio, 1).astype(np.float32)))
            model.bias.mul_(ratio).add_(offset)

    def _descend(self, taken: Integers, targets: NDArray[np.float64], rate: float) -> float:
        network, model = self._network, self._network.picking
        td_target = model.tensor(((targets - network.centre) / network.spread).astype(np.float32))
        self._fit_adam()
        self._adam.param_groups[0]["lr"] = rate * _RATE_SHARE
        try:
            with torch.enable_grad():
                outputs = model.train()(self._states(taken), self._cells(taken, only_picks=True))
                loss = torch.nn.functional.mse_loss(outputs[:, 0], td_target)
            with blaming(f"the gradient of {model.encoder.name}"):
                loss.backward()
                norm = torch.nn.utils.clip_grad_norm_(self._weights.values(), _LONGEST_GRADIENT)
            if not norm.isfinite():
                raise Diverged(f"the gradient of {model.encoder.name} is not finite")
            self._adam.step()
        finally:
            model.eval().zero_grad()
        return network.spread * math.sqrt(loss.item())

    def _follow(self) -> None:
        steady, picking = self._network.steady, self._network.picking
        for follower, leader in zip(steady.parameters(), picking.parameters(), strict=True):
            if leader.requires_grad:
                follower.detach().lerp_(leader.detach(), _FOLLOWING)
        for follower, leader in zip(steady.buffers(), picking.buffers(), strict=True):
            follower.copy_(leader)

    def _fit_adam(self) -> None:
        """Each weight has its state from the start, so that checkpoints have the same arrays. The rows' must grow."""
        for weight in self._weights.values():
            state = self._adam.state[weight]
            if not state:
                state.update({name: torch.zeros_like(weight) for name in _MOMENTS}, step=torch.zeros((), device="cpu"))
            if (known := state[_MOMENTS[0]]).shape != weight.shape:
                state.update(
                    {name: torch.cat([state[name], torch.zeros_like(weight[len(known) :])]) for name in _MOMENTS}
                )

    def _tensors(self) -> dict[str, torch.Tensor]:
        self._fit_adam()
        states = ((name, self._adam.state[weight]) for name, weight in self._weights.items())
        adam = {f"adam.{name}.{key}": tensor for name, state in states for key, tensor in state.items()}
        return adam | {f"picking.{name}": tensor for name, tensor in self._network.picking.tensors().items()}

    def snapshot(self) -> dict[str, NDArray[Any]]:
        return super().snapshot() | arrays_of(self._tensors())

    def restore(self, snapshot: Mapping[str, NDArray[Any]]) -> None:
        super().restore(snapshot)
        assign(self._tensors(), snapshot)

    def audit(self, audit: Audit) -> None:
        audit.require("target_variance", self.target_variance >= 0 and self.target_weight >= 0)


@entry
def _draw(returns: Returns, replay: Replay, random: Stream) -> None:
    draw(returns, replay, random)
