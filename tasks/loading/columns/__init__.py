"""What the columns mean: which may hold the data, and the labels and units."""
