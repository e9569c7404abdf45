"""Array mathematics, one method a file. Nothing here knows of AnnData."""
