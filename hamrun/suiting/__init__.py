"""Setting up a new run. Where the user has named no learner, a short probe may find that a table will not do.

docs/networks.md gives the rule. The run records the outcome with its other settings, so nothing decides again.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from hamlang import syntax
from hamlang.checks.given import terms_of
from hamrun.suiting.visits import Visit, has_fractions, is_noisy, novelty, smoothness
from runtime.setup import Budget, Setup, set_up

PROBE_STEPS, PROBE_SHARE = 4_000, 10
"""A probe takes no more steps than this, and no more than a tenth of the budget."""
_TOO_NEW_IF_NOISY, _TOO_NEW = 0.5, 0.9
"""Of `novelty`. With no noise, one visit tells a planner all about an entry, so it can cope with far more."""
_PLAINLY_FEW = 0.3
"""A novelty that ends the probe early. It mostly falls as a probe goes on, but not steadily."""
_SMOOTH = 0.15


def set_up_training(
    program: syntax.Program,
    learner: str | None,
    overrides: Mapping[str, object] | None,
    budget: Budget | None,
    env: object = None,
    seed: int = 0,
) -> Setup:
    """As `set_up` does, and with the reason for any kind of values that was left to it."""
    setup = set_up(program, learner, overrides, env=env, seed=seed)
    if setup.named or setup.checked.is_all_tuned:
        return setup
    settled = setup.settings.options["learner.values"]
    if settled == "table":
        wants_network, reason = _weigh(setup, budget or setup.budget)
        if wants_network:
            setup = set_up(program, learner, overrides, {"learner.values": "network"}, env, seed=seed)
    else:
        reason = "its choices see reals" if settled == "network" else "the program asks for tiles"
    return replace(setup, settings=replace(setup.settings, reason=reason))


def _weigh(setup: Setup, budget: Budget) -> tuple[bool, str]:
    """Whether a program with no evident reals is to have a network, and why."""
    environment, has_terms = setup.environment, any(map(terms_of, setup.checked.program.machines))
    is_team = environment.effectors > 1
    if is_team and not has_terms:
        return False, "a team's choices see no reals"
    if not (has_terms or environment.telling_sensors):
        return False, "the state is a label, with no numbers for a network to learn from"
    if environment.exclusive or getattr(environment, "borrowed", None) is not None:
        return False, "its choices see no reals, and an outside environment is not probed for its size"
    steps, episodes = (
        min(PROBE_STEPS, total // PROBE_SHARE) if total else PROBE_STEPS for total in (budget.steps, budget.episodes)
    )
    if not (steps and episodes):
        return False, "its choices see no reals, and the budget is too small for a probe"
    from hamrun.suiting.probing import probe  # loads numba

    def goes_on(visits: Sequence[Visit]) -> bool:
        return not (is_team or has_fractions(visits)) and (not visits or novelty(visits) > _PLAINLY_FEW)

    visits, taken = probe(setup, steps, episodes, goes_on)
    if has_fractions(visits):
        return True, "a probe found reals in a 'given' line"
    if is_team:
        return False, "a team's choices see no reals"
    share = novelty(visits)
    seen = f"{share:.0%} of the later picks in {taken:,} random steps were new to their state"
    if share <= (_TOO_NEW_IF_NOISY if is_noisy(visits) else _TOO_NEW):
        return False, f"a table can cope: {seen}"
    if smoothness(visits) < _SMOOTH:
        return False, f"{taken:,} random steps showed no sign that states with near numbers earn alike"
    return True, f"the states are too many for a table, and near ones earn alike: {seen}"
