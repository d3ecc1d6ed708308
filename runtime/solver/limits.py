"""The solver's limits, which docs/solve.md lists, and the refusals past them."""

from hamlang.errors import HamError, Place

DOMAIN_STATES = 100_000
PAIRS = 1_000_000
"""Pairs of a state and an action or alternative: for the flat policy, and again for the program."""
MACHINE_STATES = 20_000
"""Combinations of the threads' call stacks and live variables."""

_TOO_LARGE = "too large to solve exactly"
_SHRINK = "try a smaller instance, with --set domain.OPTION=VALUE"


def require_states(count: int) -> None:
    if count > DOMAIN_STATES:
        raise HamError(f"{_TOO_LARGE}: the domain has more than {DOMAIN_STATES:,} states; {_SHRINK}")


def require_pairs(count: int) -> None:
    if count > PAIRS:
        problem = f"more than {PAIRS:,} pairs of a state and an action or alternative"
        raise HamError(f"{_TOO_LARGE}: {problem}; {_SHRINK}, or a program with fewer variables and choices")


def require_machine_states(count: int, place: Place) -> None:
    if count > MACHINE_STATES:
        problem = f"the program has more than {MACHINE_STATES:,} machine states"
        raise HamError(f"{_TOO_LARGE}: {problem}; look for a variable that takes many values, such as a counter", place)
