"""The compiled back end: how runs lie in memory, and the cache of machine code."""
