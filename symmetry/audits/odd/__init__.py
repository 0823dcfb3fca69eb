"""Odd rows: those that are not in the pose that most rows share."""
