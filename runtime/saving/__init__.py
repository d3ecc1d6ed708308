"""What a session has learned, under keys that are spelled from the source, and its checkpoint."""
