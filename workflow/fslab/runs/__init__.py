"""Stored runs: writing one, reading one, and what its records mean."""
