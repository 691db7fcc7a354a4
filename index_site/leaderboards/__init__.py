"""Rankings within a cohort."""
