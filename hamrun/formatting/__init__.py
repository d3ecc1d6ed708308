"""Phrases, tables and notebook views, for any part that shows something."""
