"""Prepares pooling."""
