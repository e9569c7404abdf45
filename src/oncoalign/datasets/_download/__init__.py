"""Public data: where it lives, how it is fetched, and how it is read."""
