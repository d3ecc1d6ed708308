"""Exact values on a finite domain: what a program's best completion earns, and whether its `given` lines are safe."""
