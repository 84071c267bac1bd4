"""Checks a user's classes: that compiled code agrees with Python, and what their code touches."""
