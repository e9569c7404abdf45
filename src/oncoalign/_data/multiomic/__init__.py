"""Open a cohort's modalities for the multi-omic scores, and find what was stored of one pair."""
