"""`longform gate`: pass or fail a run, for CI."""
