"""The built-in ``residual`` plugins."""
