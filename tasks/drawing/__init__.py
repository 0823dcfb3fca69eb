"""Numbers as text, and plots and pictures as SVG. Knows nothing of any test."""
