"""What a format yields: rows of named values, and the plain meaning of those names and values."""
