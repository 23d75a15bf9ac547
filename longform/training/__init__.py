"""Training on what is measured: scores in memory, a reward, a callback, and data for trainers."""
