"""What each result says, in words. One module a check, each with ``answer(result)``."""
