"""From a run folder to numbers. Nothing here writes or calls."""
