"""The compiled forms of NumPy's, SciPy's and Python's functions. Each gives the very numbers of its original."""
