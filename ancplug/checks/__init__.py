"""One workflow a check: seeds, loops and workers in, an xarray Dataset out."""
