"""Faults that can be found in a story's text without a judge."""
