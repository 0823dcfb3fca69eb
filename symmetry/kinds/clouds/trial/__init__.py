"""The trial's networks for clouds, and what they read."""
