"""One step of training: double Q-learning (van Hasselt and others, 2016) on a batch of replayed choices, by Adam.

There are three sets of weights. The *acting* ones are trained, the *steady* ones follow them and give the targets, and
the units' own are their average over a longer time, which plays frozen.
"""

from __future__ import annotations

import math

import numpy as np

from runtime.learners.neural.replay import ENDED, Choice, Replay
from runtime.learners.neural.returns import BATCH, Returns, draw
from runtime.learners.neural.weighting import Weighting, weighted
from runtime.native import Ints, Reals, Singles, Struct, entry, inlined, reserve, vectorised
from runtime.native.audit import LARGEST, Audit
from runtime.native.interner import MISSING
from runtime.native.random import Stream
from runtime.values.contract import note_surprise
from runtime.values.network.function import WIDENING, Network, add_state, advantage, output_of, own_part, shared_part
from runtime.values.network.layers import (
    OUTPUT_BIAS,
    Batch,
    add_scaled,
    backward,
    clear,
    forward,
    top,
)
from runtime.values.network.units import Role

_MOMENTUM, _MEMORY = 0.9, 0.999
_RESCALE_EVERY = 16
_FOLLOWING = 0.01
"""The share of the way that the steady weights move toward the acting ones, at each update."""
_CLEARLY_WORSE = 4
"""In mean errors, the widened gap at which returns no longer run through a pick."""
_AVERAGED = 0.1
"""The share of the updates so far that the average reaches back over."""


class Progress(Struct):
    """What training needs beside the network, and a run keeps only in its checkpoint."""

    updates: int
    steady: Singles
    steady_count: int
    weighting: Weighting
    momenta: Singles
    squares: Singles
    target_mean: float  # fading, like the next two
    target_square: float
    target_weight: float

    def __init__(self, network: Network) -> None:
        super().__init__(weighting=Weighting(weights=np.zeros(network.units.output_width)))

    def audit(self, audit: Audit) -> None:
        audit.within("updates", LARGEST)
        audit.within("steady_count", min(len(self.steady), audit.beside(Network).units.weight_count) + 1)


class Trainer(Struct):
    network: Network
    replay: Replay
    progress: Progress
    returns: Returns
    starts: Batch
    arrivals: Batch
    gradient: Singles
    # By place among the starts:
    targets: Reals
    # and among the arrivals:
    places: Ints
    best: Ints

    def __init__(self, network: Network, replay: Replay, progress: Progress) -> None:
        batches = {name: Batch(network.single.widths.tolist(), BATCH) for name in ("starts", "arrivals")}
        columns = {name: np.zeros(BATCH) for name in ("places", "best", "targets")}
        super().__init__(network=network, replay=replay, progress=progress, returns=Returns(), **batches, **columns)


@entry
def update(trainer: Trainer, random: Stream, rate: float) -> float:
    """Returns the root mean square of the batch's errors."""
    network, progress, count = trainer.network, trainer.progress, trainer.network.units.weight_count
    reserve(trainer, "gradient", count)
    reserve(progress, "momenta", count)
    reserve(progress, "squares", count)
    reserve(progress, "steady", count)
    for at in range(progress.steady_count, count):
        progress.steady[at] = network.units.weights[at]
    progress.steady_count = count
    draw(trainer.returns, trainer.replay, random)
    _gather_states(trainer)
    if not trainer.starts.count:
        return 0.0
    if trainer.arrivals.count:
        _add_next_values(trainer)
    _rescale(trainer)
    surprise = _descend(trainer)
    note_surprise(network, surprise)
    progress.updates += 1
    _step(trainer, rate)
    return surprise


@inlined
def _add_state(trainer: Trainer, batch: Batch, choice: Choice) -> None:
    add_state(batch, trainer.network.units, trainer.replay.inputs, choice.inputs, choice.inputs_end)


@inlined
def _gather_states(trainer: Trainer) -> None:
    choices, returns, starts, arrivals = trainer.replay.choices, trainer.returns, trainer.starts, trainer.arrivals
    clear(starts)
    clear(arrivals)
    for place in range(returns.count):
        trainer.targets[place] = returns.rewards[place]
        _add_state(trainer, starts, choices[returns.taken[place]])
        if returns.reached[place] != ENDED:
            trainer.places[arrivals.count] = place
            _add_state(trainer, arrivals, choices[returns.reached[place]])


@inlined
def _arrival(trainer: Trainer, state: int) -> Choice:
    return trainer.replay.choices[trainer.returns.reached[trainer.places[state]]]


@inlined
def _best_of(trainer: Trainer, choice: Choice, hidden: Singles) -> tuple[int, float]:
    """The best of its menu by the acting weights, and that one's advantage."""
    replay, units, weights = trainer.replay, trainer.network.units, trainer.network.acting.weights
    best, highest = replay.menu_starts[choice.menu], -math.inf
    known, slope, curve = MISSING, 0.0, 0.0
    for at in range(replay.menu_starts[choice.menu], replay.menu_starts[choice.menu + 1]):
        own = replay.outputs[at]
        if own.slope != known:  # Neighbours share these, so `advantage` would repeat itself.
            known, slope = own.slope, output_of(units, hidden, weights, own.slope)
            curve = output_of(units, hidden, weights, own.curve)
        value = own_part(units, hidden, weights, own) + own.along * (slope + own.along * curve)
        best, highest = (at, value) if value > highest else (best, highest)
    return best, highest


@inlined
def _add_next_values(trainer: Trainer) -> None:
    """The acting weights pick the next leaf, and the steadier ones say what it is worth."""
    network, replay, arrivals, units = trainer.network, trainer.replay, trainer.arrivals, trainer.network.units
    forward(arrivals, network.acting.weights)
    for state in range(arrivals.count):
        choice = _arrival(trainer, state)
        trainer.best[state], _ = _best_of(trainer, choice, top(arrivals, arrivals.outputs, state))
        choice.greedy = trainer.best[state] == replay.menu_starts[choice.menu] + choice.pick
    steady = trainer.progress.steady
    forward(arrivals, steady)
    for state in range(arrivals.count):
        hidden, place = top(arrivals, arrivals.outputs, state), trainer.places[state]
        output = shared_part(units, hidden, steady, _arrival(trainer, state).state)
        output += advantage(units, hidden, steady, replay.outputs[trainer.best[state]])
        trainer.targets[place] += trainer.returns.discounts[place] * (network.centre + network.spread * output)


@inlined
def _rescale(trainer: Trainer) -> None:
    """Keeps the network's outputs near unit size, and changes no value by that (van Hasselt and others, 2016b)."""
    network, progress, units = trainer.network, trainer.progress, trainer.network.units
    targets = trainer.targets[: trainer.starts.count]
    progress.target_weight = _MEMORY * progress.target_weight + 1
    share = 1 / (progress.target_weight * len(targets))
    for target in targets:
        deviation = target - progress.target_mean
        progress.target_mean += share * deviation
        progress.target_square += share * (deviation**2 - progress.target_square)
    spread = math.sqrt(progress.target_square)
    if progress.updates % _RESCALE_EVERY or not spread > 0:
        return
    ratio, offset = network.spread / spread, (network.centre - progress.target_mean) / spread
    network.centre, network.spread = progress.target_mean, spread
    for weights in (network.acting.weights, progress.steady, units.weights):
        weights[OUTPUT_BIAS] = weights[OUTPUT_BIAS] * ratio + offset
        for number in range(units.numbers.count):
            unit = units.rows[number]
            for at in range(unit.row, unit.row + units.output_width * (unit.role >= Role.STATE)):
                weights[at] *= ratio


@inlined
def _descend(trainer: Trainer) -> float:
    """Leaves the gradient of half the weighted mean squared error."""
    network, replay, starts, units = trainer.network, trainer.replay, trainer.starts, trainer.network.units
    weights, gradient, squares = network.acting.weights, trainer.gradient, 0.0
    forward(starts, weights)
    for place in range(starts.count):
        choice, hidden = replay.choices[trainer.returns.taken[place]], top(starts, starts.outputs, place)
        outputs, errors = (
            replay.outputs[replay.menu_starts[choice.menu] + choice.pick],
            top(starts, starts.errors, place),
        )
        own, (_, highest) = advantage(units, hidden, weights, outputs), _best_of(trainer, choice, hidden)
        output = shared_part(units, hidden, weights, choice.state) + own
        td_target = (trainer.targets[place] - network.centre) / network.spread - WIDENING * (highest - own)
        error = weighted(trainer.progress.weighting, hidden, output - td_target) / BATCH
        # To stop returns at every pick that is not the best would keep them short while values are in flux.
        choice.greedy &= highest - own <= _CLEARLY_WORSE * trainer.progress.weighting.mean_error
        squares += (output - td_target) ** 2
        gradient[OUTPUT_BIAS] += error
        for at in range(len(errors)):
            errors[at] = 0
        terms = (choice.state, 1.0), (outputs.leaf, 1.0), (outputs.default, 1.0), (outputs.slope, outputs.along)
        for unit, factor in (*terms, (outputs.curve, outputs.along**2)):
            if unit != MISSING:
                add_scaled(gradient[units.rows[unit].row :], hidden, error * factor, len(hidden))
                add_scaled(errors, weights[units.rows[unit].row :], error * factor, len(hidden))
    backward(starts, weights, gradient)
    return network.spread * math.sqrt(squares / starts.count)


@vectorised
def _step(trainer: Trainer, rate: float) -> None:
    """Adam (Kingma and Ba, 2015), after which the other weights follow. It leaves the gradient zero."""
    progress, units = trainer.progress, trainer.network.units
    acting, steady, average = trainer.network.acting.weights, progress.steady, units.weights
    gradient, momenta, squares = trainer.gradient, progress.momenta, progress.squares
    size = np.float32(rate * math.sqrt(1 - _MEMORY**progress.updates) / (1 - _MOMENTUM**progress.updates))
    recent, lasting, following = np.float32(1 - _MOMENTUM), np.float32(1 - _MEMORY), np.float32(_FOLLOWING)
    for at in range(units.weight_count):
        slope = gradient[at] + np.float32(1e-17)  # Subnormal numbers are slow.
        momenta[at] += recent * (slope - momenta[at])
        squares[at] += lasting * (slope * slope - squares[at])
        acting[at] -= size * momenta[at] / (np.sqrt(squares[at]) + np.float32(1e-8))
        gradient[at] = 0
    averaging = np.float32(min(_FOLLOWING, 1 / (_AVERAGED * progress.updates)))
    for at in range(units.weight_count):
        steady[at] += following * (acting[at] - steady[at])
        average[at] += averaging * (acting[at] - average[at])
