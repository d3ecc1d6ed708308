"""The other direction: a program over any domain as a Gymnasium environment, whose steps are its choices."""
