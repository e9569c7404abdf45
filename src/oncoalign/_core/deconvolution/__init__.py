"""Split tumors into cell types."""
