"""How `hamq`, `hamq-int` and `decomposed` learn when their values are a network: by replay, and not by traces.

They act as they always do. `replay` keeps what they chose, `returns` draws from that, `update` trains on the draw, and
`learner` ties them in. `torch` has the update for the user's own module.
"""
