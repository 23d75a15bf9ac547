"""The one error that this package raises on purpose."""


class SlopError(ValueError):
    """Input that cannot be measured. The message names the cause and is fit to show a user."""
