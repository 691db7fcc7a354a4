"""Least privilege: Exposure with fewer tools or with controls, and the client settings that keep to it."""
