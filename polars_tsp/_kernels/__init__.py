"""Compiled loops: arrays in, arrays out. Import them inside the function that needs them."""
