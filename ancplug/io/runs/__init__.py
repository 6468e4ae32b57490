"""Reads the runs of other ancestry programs, as they wrote them."""
