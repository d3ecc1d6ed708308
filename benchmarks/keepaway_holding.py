"""How long a keeper can keep the ball to itself, once `keepaway.ham` has had 35 hours to find a way.

    python benchmarks/keepaway_holding.py

A *spell* is a stretch of cycles in which the ball never leaves the keepers' reach. The exit status is 1 if one lasts
over 20 s, or if an episode runs to the step limit.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeVar
from unittest.mock import patch

import click
import numpy as np
from scipy import stats

import hamrun
from keepaway import Keepaway, embedded
from keepaway.game.world import World
from keepaway.names import CYCLE_SECONDS
from keepaway.skills.charge import is_charging
from runtime.domains.kernel import Kernel, Port

Outcome = TypeVar("Outcome")

GAMES = ((3, 2, 20), (4, 3, 25), (5, 4, 30))
LONGEST_FAIR_SPELL = 20.0  # seconds


@dataclass
class Watch:
    """Counts cycles, over all the episodes that are played."""

    cycles: int = 0
    charging: list[int] = field(default_factory=list)  # those in which a taker who had stalled was running at the ball
    spell: int = 0
    longest_spell: int = 0

    def note(self, world: World) -> None:
        self.spell = self.spell + 1 if world.team_has_ball else 0
        self.longest_spell = max(self.longest_spell, self.spell)
        if any(is_charging(world, taker) for taker in range(world.keepers, world.players)):
            self.charging.append(self.cycles)
        self.cycles += 1


def watched(play: Callable[[], Outcome]) -> tuple[Outcome, Watch]:
    watch = Watch()

    def open_game(game: Keepaway) -> Kernel:
        kernel = embedded.kernel(game)

        def step(world: World, port: Port) -> int:
            watch.note(world)
            return kernel.step(world, port)

        return replace(kernel, step=step)

    with patch.object(Keepaway, "open", open_game):
        return play(), watch


def overrides(game: tuple[int, int, int]) -> dict[str, int]:
    return dict(zip(("domain.keepers", "domain.takers", "domain.size"), game, strict=True))


def _measure(game: tuple[int, int, int], seed: int, episodes: int) -> tuple[hamrun.Evaluation, Watch]:
    run = hamrun.train(hamrun.shipped_programs()["keepaway"], seed=seed, overrides=overrides(game), select=False)
    return watched(lambda: run.evaluate(episodes, seed=seed))


@click.command(help=__doc__)
@click.option("--seeds", default=10, type=click.IntRange(2), help="How many, from 1,000 on.")
@click.option("--episodes", default=100, type=click.IntRange(1), help="Frozen ones, for each seed.")
def main(seeds: int, episodes: int) -> None:
    passed = True
    for game in GAMES:
        evaluations, watches = zip(*(_measure(game, 1000 + seed, episodes) for seed in range(seeds)), strict=True)
        means = [evaluation.mean_return for evaluation in evaluations]
        truncated = sum(evaluation.truncated for evaluation in evaluations)
        longest = max(watch.longest_spell for watch in watches) * CYCLE_SECONDS
        charging = sum(len(watch.charging) for watch in watches) / sum(watch.cycles for watch in watches)
        passed &= longest <= LONGEST_FAIR_SPELL and not truncated
        margin = stats.t.ppf(0.975, seeds - 1) * stats.sem(means)
        click.echo(
            f"{'{} v {}, {} m'.format(*game)}: {np.mean(means):5.1f} ± {margin:4.1f} s;"
            f" longest spell {longest:4.1f} s; {truncated} truncated; a taker was charging in {charging:.3%} of cycles"
        )
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
