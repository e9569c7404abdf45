"""The layouts of published files, one source to a file."""
