"""Books and stories that were written elsewhere, as a run that can be judged and checked."""
