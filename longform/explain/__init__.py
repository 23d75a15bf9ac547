"""From a run's score to its passages: where its stories fall apart, and why."""
