"""Adapters that translate a request and classify a failure, and what is known about each model."""
