"""Reals that are chosen once an episode, such as a controller's gains, and the optimiser that finds them."""
