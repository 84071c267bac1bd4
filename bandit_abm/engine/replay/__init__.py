"""Feeds a rule the rows of a log."""
