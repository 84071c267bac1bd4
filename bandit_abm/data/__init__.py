"""Readers for the user's own data: tables of rewards, and networks."""
