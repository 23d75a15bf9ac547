"""`longform run --against RUN`: buying premises in rounds, until the answer is known."""
