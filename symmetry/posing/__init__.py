"""Putting a user's row in another pose, with every field moved by the same element."""
