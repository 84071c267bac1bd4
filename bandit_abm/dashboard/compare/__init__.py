"""The Compare view, which plays many runs and reports on them."""
