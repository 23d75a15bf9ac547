"""Premises and a pipeline become a conversation, and the conversation a story."""
