"""Keepaway for learners that know nothing of programs. Importing this registers it as Keepaway-v0.

gymnasium.make("keepaway.flat:Keepaway-v0")
keepaway.flat.parallel_env()
"""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from runtime.domains.foreign import needing_extra

with needing_extra("gymnasium", "gymnasium"):
    import gymnasium

if TYPE_CHECKING:
    from keepaway.flat.keepers import Keepers


def parallel_env(**options: Any) -> Keepers:
    """Every keeper acts in every cycle. The options are those of the domain."""
    with needing_extra("pettingzoo", "pettingzoo"):
        from keepaway.flat.keepers import Keepers

    return Keepers(**options)


gymnasium.register("Keepaway-v0", "keepaway.flat.holder:Holder")

with suppress(ImportError):
    import pettingzoo

    if hasattr(pettingzoo, "register"):  # Another package may hold PettingZoo at a release with no registry.
        pettingzoo.register("parallel", "Keepaway-v0", parallel_env)
