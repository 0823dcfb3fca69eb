"""What people do to rows before they save them. Each habit is `(rows, rng) -> rows`."""
