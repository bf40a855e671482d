"""Prepares convolutions."""
