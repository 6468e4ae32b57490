"""Each result as tables. One module a check, each with ``tables(result)``."""
