"""The commands that pay for calls: working out what is left to do, and doing it."""
