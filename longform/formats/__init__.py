"""Other people's files: EQ-Bench, benchmarks and manuscripts."""
