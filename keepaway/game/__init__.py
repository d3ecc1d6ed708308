"""The game as rcssserver 19 plays it: the world, its physics and its referee."""
