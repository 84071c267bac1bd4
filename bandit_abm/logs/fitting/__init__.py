"""Fitting rules to people's choices."""
