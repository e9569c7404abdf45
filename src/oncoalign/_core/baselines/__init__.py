"""The other methods that the papers compare with."""
