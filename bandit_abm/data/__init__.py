"""Readers for the user's own files: tables of rewards and lists of edges."""
