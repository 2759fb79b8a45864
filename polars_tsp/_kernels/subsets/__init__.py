"""The search of several subsets of the rows in one pass over the pairs."""
