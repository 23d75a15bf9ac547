"""The run folder: records, locks, atomic writes and the format version."""
