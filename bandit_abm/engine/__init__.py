"""Runs the model's own methods compiled. This is the only package that knows numba."""
