"""Limits on the memory that a run takes besides its learned values, whichever learner asks for it."""

from __future__ import annotations

from runtime import limits
from runtime.cache.census import LimitError
from runtime.engine.host import Host
from runtime.learners.contract import Policy
from runtime.native import Struct


def require_memory(host: Host, policy: Policy) -> None:
    """Menus, and what a learner derives from them, are kept for good. Sensors can shape ever new ones."""
    engine = host.engine
    numbering = _arrays(engine.numbering)
    cached = _arrays(engine).items() - numbering.items() - _arrays(engine.domain, policy.memory).items()
    if sum(size for _, size in cached) > limits.CACHE_BYTES:
        problem = f"the menus of alternatives have outgrown the cache's limit of {limits.CACHE_BYTES >> 20:,} MB"
        advice = "let fewer sensors decide what is offered, or let fewer threads choose together"
    elif sum(numbering.values()) > limits.TABLE_BYTES:
        problem = f"the keys of the states that were met have outgrown the limit of {limits.TABLE_BYTES >> 30} GB"
        advice = "say what matters with 'given'"
    else:
        return
    raise LimitError(f"{problem}; {advice}", host.last_choice())


def _arrays(*structs: Struct | None) -> dict[int, int]:
    """The bytes in each array, by its identity, since structs share their parts."""
    leaves = (getattr(owner, name) for struct in structs if struct for _, owner, name in struct._leaves())
    return {id(leaf): leaf.nbytes for leaf in leaves if hasattr(leaf, "nbytes")}
