"""Prioritized sweeping (Moore and Atkeson, 1993) on a model that is counted from choice to choice.

A threshold stands in for the priorities: a value that has moved enough joins a plain queue.

The program's own steps are the part that is known exactly: a menu lists every chain of choices up to an action, so
only what follows an action is counted. Each slice of Q has counts of its own, and they are shared as its values are.
"""
