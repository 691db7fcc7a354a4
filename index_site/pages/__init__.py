"""What all pages share, and the home page."""
