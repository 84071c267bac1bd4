"""Reads and rewrites a function, up to its types."""
