"""`longform plot --trend`: figures over training steps."""
