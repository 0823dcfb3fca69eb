"""Data that a program already holds, read as a file's rows are. Nothing is written."""
