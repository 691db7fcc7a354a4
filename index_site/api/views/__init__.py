"""The keyless reads. A handler's docstring is its public description."""
