"""python -m benchmarks.pitfalls [NAME ...]

`foraging` needs the package lbforaging. The defaults were tuned on seeds below 20.
"""

import sys

import numpy as np
from scipy import stats

from benchmarks.pitfalls import PITFALLS

SEEDS = range(1000, 1010)

print("| Problem | Steps | Before | After | Worst seed | Needed |\n|---|---|---|---|---|---|")
for name in sys.argv[1:] or PITFALLS:
    pitfall = PITFALLS[name]
    before, after = np.transpose([pitfall.returns(seed) for seed in SEEDS])
    means = [
        f"{np.mean(each):.4g} ± {stats.t.ppf(0.975, len(each) - 1) * stats.sem(each):.2g}" for each in (before, after)
    ]
    print(f"| {name} | {pitfall.steps:,} | {' | '.join(means)} | {after.min():.4g} | {pitfall.least:.4g} |", flush=True)
