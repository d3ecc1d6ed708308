"""Looking at a program or a run: checks, exact values, replays and learning curves."""
