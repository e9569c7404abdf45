"""What cancer data calls things: columns, genes, barcodes, lineages and the genome."""
