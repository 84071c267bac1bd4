"""The Watch view, which plays one run step by step."""
