"""Prepares the norms."""
