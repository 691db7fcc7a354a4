"""Finding and comparing servers."""
