"""Approval that lasts: a lock over tool definitions, and a gate that holds servers to it and to a policy."""
