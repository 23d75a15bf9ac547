"""EQ-Bench's data folder and runs files."""
