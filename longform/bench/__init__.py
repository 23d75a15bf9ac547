"""`bench`: other people's benchmarks, each as one module."""
