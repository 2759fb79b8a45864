"""The exact search for the best pairs among all pairs of columns. Arrays in, arrays out.

`rank`, `screen` and the signature all run on it. Its modules load numba, so import them inside
the function that needs them; `top_k` alone is light.
"""
