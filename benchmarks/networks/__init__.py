"""Programs with no settings and no ranges, which get a network, beside tuned deep RL."""
