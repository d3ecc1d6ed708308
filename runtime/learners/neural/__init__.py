"""How `hamq`, `hamq-int` and `decomposed` learn when their values are a network: by replay, and not by traces.

They act as they always do. `replay` keeps what they chose, `update` trains on that, and `learner` ties the two in.
"""
