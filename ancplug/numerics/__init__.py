"""Array routines that both the checks and the built-in plugins need."""
