"""Advisories from OSV: reading records, matching releases against them, and the sources they come from."""
