"""The tests, each written against `Rows` and so for every kind of data."""
