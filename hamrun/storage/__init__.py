"""Run folders. docs/commands.md describes the format."""
