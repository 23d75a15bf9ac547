"""`run` and `judge`, and what is reported of their stories: summary, leaderboard, comparison and plot."""
