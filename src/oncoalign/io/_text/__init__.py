"""Bytes to cells: files, the header of a table, and its numbers."""
