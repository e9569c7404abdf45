"""Principal components, neighbours, distances, clusters and layouts."""
