"""Counts what the warps of a launch do, for profiles and for coverage."""
