"""Studies: sweeps that are read from a file, stored part by part, and written up as a report."""
