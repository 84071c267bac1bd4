"""Cuts work into pieces, and shares them among threads and processes."""
