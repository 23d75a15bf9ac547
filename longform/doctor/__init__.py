"""`longform doctor`: the smallest real calls that show whether a run will work."""
