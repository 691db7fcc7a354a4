"""Checks of a visitor's own tool list or client configuration. Nothing is stored."""
