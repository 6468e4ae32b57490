"""The figures. One module a check, each with ``figures(result)``."""
