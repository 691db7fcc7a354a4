"""Accounts and the right of reply."""
