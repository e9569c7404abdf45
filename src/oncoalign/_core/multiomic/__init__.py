"""The arithmetic of the multi-omic scores."""
