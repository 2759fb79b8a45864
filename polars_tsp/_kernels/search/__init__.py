"""The search over all pairs of columns, for one labeling or for many at once."""
