"""The site: stores evidence, schedules work and serves pages."""
