"""Genotype files, other programs' runs, sample tables and result files."""
