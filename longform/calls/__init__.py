"""How calls are made: questions, the three ways to answer them, and the runner of every paying command."""
