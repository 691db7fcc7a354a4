"""The audit of a client configuration: what is known of each server, and what they add up to."""
