"""The evidence types: what collectors return, the site stores and the methods read."""
