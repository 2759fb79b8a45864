"""From typed tables to samples, their features and their annotations."""
