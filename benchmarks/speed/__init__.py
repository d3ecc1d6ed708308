"""Times every command and API call, and prints the table of docs/speed.md."""
