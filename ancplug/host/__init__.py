"""Finds a plugin by name, calls its hook and checks the answer."""
