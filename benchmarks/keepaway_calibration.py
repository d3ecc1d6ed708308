"""Fixed policies on the embedded back end, beside what the original players did on rcssserver 19.

    python benchmarks/keepaway_calibration.py

The exit status is 1 if a hold time or a share of balls out is further off than its row allows.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple, cast
from unittest.mock import patch

import click

import hamrun
from keepaway import Keepaway, embedded
from keepaway.game.geometry import inside
from keepaway.game.world import BALL, World
from runtime.domains.kernel import Kernel, Port

OUT_TOLERANCE = 0.07


class Row(NamedTuple):
    program: str
    hold_time: float
    share_out: float
    tolerance: float = 0.10
    game: tuple[int, int, int] = (3, 2, 20)


# Each from 778 to 1,005 episodes, with full state and the default noise, against Bai and Russell's takers.
ON_THE_SERVER = (
    Row("keepaway-random", 5.51, 0.20),
    Row("keepaway-always-hold", 3.89, 0.37),
    Row("keepaway-hand-coded", 32.12, 0.31, tolerance=0.15),
    Row("keepaway-authors", 4.67, 0.31),
    Row("keepaway-random", 6.52, 0.19, game=(4, 3, 25)),
)


def measure(row: Row, episodes: int, seed: int = 0) -> tuple[hamrun.Evaluation, float]:
    """What `hamrun eval` gives, and the share of its episodes that left the ball outside the region."""
    outs = []

    def watched(game: Keepaway) -> Kernel:
        kernel = embedded.kernel(game)

        def note_ball() -> None:
            outs.append(not inside(cast(World, kernel.state).position[BALL], game.size / 2))

        def reset(world: World, port: Port) -> int:
            note_ball()
            return kernel.reset(world, port)

        return replace(kernel, reset=reset, close=note_ball)

    overrides = dict(zip(("domain.keepers", "domain.takers", "domain.size"), row.game, strict=True))
    with patch.object(Keepaway, "open", watched):
        evaluation = hamrun.evaluate(hamrun.shipped_programs()[row.program], episodes, seed=seed, overrides=overrides)
    return evaluation, sum(outs) / episodes


def matches(row: Row, hold_time: float, share_out: float) -> bool:
    return abs(hold_time / row.hold_time - 1) <= row.tolerance and abs(share_out - row.share_out) <= OUT_TOLERANCE


@click.command(help=__doc__)
@click.option("--episodes", default=5000, type=click.IntRange(2))
@click.option("--seed", default=0)
def main(episodes: int, seed: int) -> None:
    passed = True
    for row in ON_THE_SERVER:
        ours, share_out = measure(row, episodes, seed)
        passed &= matches(row, ours.mean_return, share_out)
        click.echo(
            f"{row.program:21} {'{} v {}, {} m'.format(*row.game)}:"
            f" {ours.mean_return:5.2f} ± {1.96 * (ours.standard_error or 0):.2f} s against {row.hold_time:5.2f}"
            f" ({ours.mean_return / row.hold_time - 1:+.1%}); out {share_out:.2f} against {row.share_out:.2f}"
        )
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
