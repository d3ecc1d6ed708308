"""Results as text, JSON and graphs. Nothing here prints, or runs a program."""
