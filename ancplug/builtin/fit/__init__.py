"""The default fitter: accelerated block Newton on the binomial admixture likelihood."""
