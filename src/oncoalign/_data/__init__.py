"""The containers: cohorts, selections, stored results, similarities and scales."""
