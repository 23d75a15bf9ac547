"""The `longform` command. Each command is thin, and imports its machinery only when it runs."""

from longform.cli.app import main

__all__ = ["main"]
