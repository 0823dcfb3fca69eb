"""P-values, intervals, units and splits, and seeds."""
