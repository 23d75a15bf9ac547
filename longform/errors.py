"""Errors meant for the user: each names its cause and the next step."""


class LongformError(Exception):
    """The work failed. The command exits with status 1."""


class InputError(LongformError):
    """A flag or a file is wrong. The command exits with status 2."""
