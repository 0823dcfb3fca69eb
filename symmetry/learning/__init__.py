"""Training and regression, on any device."""
