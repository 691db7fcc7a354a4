"""Work as leased rows, and the two ways to run it: embedded threads and Celery."""
