"""Q-functions: the contract, and the table and the tile coding that fill it. Nothing here knows a learner."""

from runtime.values.contract import QFunction, Replacing


def q_function(tiled: bool, agents: int, replacing: Replacing, averaging: bool = False) -> QFunction:
    """One that has learned nothing yet. Only the kind that is used gets compiled."""
    from runtime.values.table import Table
    from runtime.values.tiles import Tiles

    return Tiles(agents, replacing, averaging) if tiled else Table(agents, replacing)
