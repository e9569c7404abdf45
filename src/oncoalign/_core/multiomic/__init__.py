"""The two multi-omic scores. Each is fitted to a cohort, and keeps what it needs to explain any one pair later."""
