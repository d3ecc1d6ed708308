"""Looking at a program or a run: checks, exact values and learning curves."""
