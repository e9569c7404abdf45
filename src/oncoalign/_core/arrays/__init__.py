"""Matrices read a block of rows at a time, in memory or in Dask, on all cores."""
