"""How an episode ends."""

ENDINGS = ("terminated", "truncated", "returned")
"""The environment ended it; it reached the limit of steps; or `Top` returned first."""

TERMINATED, TRUNCATED, RETURNED = range(len(ENDINGS))
