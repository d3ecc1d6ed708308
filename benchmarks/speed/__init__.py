"""Times every command and API call, and prints a table. docs/speed.md has the main figures."""
