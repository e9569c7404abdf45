"""A simulated cohort with planted truth."""
