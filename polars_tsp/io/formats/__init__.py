"""One module a format. Each gives a file's cells, and what the file declares about them."""
