"""Scores and statistics. Nothing here reads or writes a file, and the same input gives the same result."""
