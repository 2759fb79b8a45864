"""The loops of the information scores."""

MOST_BINS = 10
