"""Many runs with one judge, one budget and one progress view, here or on a Ray cluster."""
