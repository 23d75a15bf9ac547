"""Contradictions within a story, each with its proof, and names that drift."""
