"""The contract between the engine and an environment, and the small domains that every install has."""
