"""The functions that are compiled. Each takes a list of records through one phase."""
