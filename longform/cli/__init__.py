"""The `longform` command. Each module is one thin command, and imports its machinery only when it runs."""

from longform.cli.app import main

__all__ = ["main"]
