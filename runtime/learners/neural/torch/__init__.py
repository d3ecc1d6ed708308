"""Learning with the user's torch module. `update` takes the place of the network's, and `opening` ties it in."""
