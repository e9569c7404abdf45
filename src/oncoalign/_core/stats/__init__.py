"""Moments, ranks, and the tests of limma, edgeR and fgsea."""
