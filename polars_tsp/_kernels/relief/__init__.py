"""The loops of the Relief estimators."""

TILE = 32
"""Features that are summed at once: the bits of a word."""
