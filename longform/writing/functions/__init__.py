"""Pipelines that are Python functions: finding one, running it, and keeping what it writes as data."""
