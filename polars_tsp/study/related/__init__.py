"""Samples that are not independent, as their values and their other columns show them."""
