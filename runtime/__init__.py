"""Runs checked programs on domains, and learns their choices."""
