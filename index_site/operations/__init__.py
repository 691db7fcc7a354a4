"""Health, status, metrics, backup and restore."""
