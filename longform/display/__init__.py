"""Writing to the terminal, and numbers in words. It knows no feature."""
