"""Run `longform` commands one after another in this process, and print what each one took, as JSON."""

import contextlib
import json
import resource
import sys
import time

from longform.cli import main


def cost_of(arguments: list[str]) -> tuple[float, float]:
    """Its CPU seconds, and the process's peak megabytes so far."""
    began, sys.argv = time.process_time(), ["longform", *arguments]
    try:
        with contextlib.redirect_stdout(sys.stderr):
            main()
    except SystemExit as end:
        if end.code:
            raise
    return time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


if __name__ == "__main__":
    print(json.dumps([cost_of(arguments) for arguments in json.loads(sys.argv[1])]))
