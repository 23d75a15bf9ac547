"""Blind rating by people: rounds, what each reader is shown, and their ratings."""
