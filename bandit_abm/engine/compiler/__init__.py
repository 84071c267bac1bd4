"""Turns rules and worlds into machine code. It holds all that touches numba's insides.

Compiled code either does just what Python and NumPy would, or raises, and the job then runs in Python.
"""
