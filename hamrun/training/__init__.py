"""Learning a program's choices, with checkpoints and evaluations on the way."""
