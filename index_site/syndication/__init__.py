"""Feeds, badges and the dataset."""
