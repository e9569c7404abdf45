"""Bring tumors and models into one space, and carry labels across it."""
