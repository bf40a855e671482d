"""The library actors: one module or folder each, loaded on first use."""
