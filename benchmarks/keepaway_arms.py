"""The five arms of Bai and Russell's comparison: hold times with the choices frozen, after 35 simulated hours.

python benchmarks/keepaway_arms.py
"""

from __future__ import annotations

from statistics import mean, stdev

import hamrun

SEEDS = range(101, 106)
EPISODES = 300
_STUDENT_T = 2.776  # for a 95% interval from five seeds

# The program, the learner if it is not the program's own, and further settings.
ARMS: dict[str, tuple[str, str | None, dict[str, object]]] = {
    "Random": ("keepaway-options", "random", {}),
    "Option": ("keepaway-options", None, {"learner.team": "independent"}),
    "concurrent-Option": ("keepaway-options", None, {}),
    "concurrent-HAMQ": ("keepaway-authors", "hamq", {}),
    "concurrent-HAMQ-INT": ("keepaway-authors", None, {}),
}


def hold_time(arm: str, seed: int) -> float:
    name, learner, overrides = ARMS[arm]
    run = hamrun.train(hamrun.shipped_programs()[name], learner=learner, overrides=overrides, seed=seed)
    return run.evaluate(episodes=EPISODES, seed=seed + 1000).mean_return


def main() -> None:
    for arm in ARMS:
        times = [hold_time(arm, seed) for seed in SEEDS]
        print(f"{arm:20} {mean(times):5.1f} ± {_STUDENT_T * stdev(times) / len(times) ** 0.5:.1f} s", flush=True)


if __name__ == "__main__":
    main()
