"""What the fuzz tests share. `FUZZ_TIMES=100 pytest -k fuzz` tries a hundred times as many inputs."""

import os

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st


def fuzz_settings(examples):
    examples *= int(os.environ.get("FUZZ_TIMES", "1"))
    return settings(
        max_examples=examples, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
    )


@st.composite
def edited(draw, samples, replacements):
    """One of these lists of pieces, joined, after a few have been replaced by a neighbour or by something else."""
    pieces = list(samples[draw(st.integers(0, len(samples) - 1))])
    positions = st.sampled_from(range(len(pieces)))
    for _ in range(draw(st.integers(1, 4))):
        pieces[draw(positions)] = draw(replacements | positions.map(pieces.__getitem__))
    return "".join(pieces)
