import os

from hypothesis import settings

os.environ["INDEX_EGRESS"] = "none"

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")
