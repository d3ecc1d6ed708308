"""Looking inside one frozen episode. `trace` is plain data; `recorder` makes it from a session."""
