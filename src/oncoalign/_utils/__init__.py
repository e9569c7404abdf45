"""Checks, docstrings, logging and atomic files. Nothing here knows of cancer."""
