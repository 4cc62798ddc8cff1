"""Stored conversations as evaluation cases that `adk eval` can run."""
