"""Evidence and an edition in, a scorecard out. No Django, no network, no clock."""
