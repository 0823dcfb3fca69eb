"""Around the measuring: what is refused beforehand, and where the report goes afterwards."""
