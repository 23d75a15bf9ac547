"""Measuring a judge: what it notices, what sways it, and whom it agrees with."""
