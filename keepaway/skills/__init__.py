"""Skills turn the world into one primitive command. Both back ends use them.

They behave as those of Bai and Russell's players, which descend from UvA Trilearn by way of the benchmark of Stone,
Sutton and Kuhlmann. Their thresholds are held to recorded play, so none is free to tune.
"""
