"""Advisory records, and matching them to components."""
