"""Prepares recurrent networks."""
