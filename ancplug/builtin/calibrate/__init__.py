"""Diagnostics of outcomes against probabilities."""
