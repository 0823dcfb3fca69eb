"""Points in space: preparing them, and describing them in ways that turn with them."""
