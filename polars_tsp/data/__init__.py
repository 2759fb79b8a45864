"""A table as a `Dataset`: its features, and the role of each other column."""
