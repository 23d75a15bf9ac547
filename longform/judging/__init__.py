"""What a judge is asked, and what its replies are worth."""
