"""A temporal-difference learner's options, for compiled code."""

from __future__ import annotations

from runtime.learners.settings import TemporalDifference
from runtime.native import Struct, inlined

LARGEST_ERROR = 1e30
"""Past this, values are taken to have diverged. Tile weights are single precision, and overflow at 3e38."""


class Rates(Struct):
    alpha: float
    alpha_decay: float
    epsilon: float
    epsilon_decay: float
    lambda_: float
    initial_q: float
    sarsa: bool

    def __init__(self, options: TemporalDifference) -> None:
        super().__init__(
            alpha=options.usual_alpha if options.alpha is None else options.alpha,
            alpha_decay=1 / options.alpha_halflife if options.alpha_halflife else 0,
            epsilon=options.epsilon,
            epsilon_decay=1 / options.epsilon_halflife if options.epsilon_halflife else 0,
            lambda_=options.usual_lambda if options.lambda_ is None else options.lambda_,
            initial_q=options.initial_q,
            sarsa=options.method == "sarsa",
        )


@inlined
def alpha_in(rates: Rates, episode: int) -> float:
    return rates.alpha / (1 + rates.alpha_decay * episode)


@inlined
def epsilon_in(rates: Rates, episode: int) -> float:
    return rates.epsilon / (1 + rates.epsilon_decay * episode)
