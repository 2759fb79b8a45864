"""From a file's cells to a typed table."""
