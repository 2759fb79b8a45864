"""The kinds of signature."""
