"""Prepares attention."""
