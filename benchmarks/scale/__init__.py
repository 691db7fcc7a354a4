"""The hosted index at 10,000 and 100,000 servers. docs/performance.md has the method and the figures."""
