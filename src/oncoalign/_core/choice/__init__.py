"""Rank, judge and pick models, and carry their screens over to tumors."""
