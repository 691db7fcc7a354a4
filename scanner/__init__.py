"""Collectors: they fetch, and return typed, frozen evidence. No Django."""
