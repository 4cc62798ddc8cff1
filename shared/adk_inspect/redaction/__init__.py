"""Text masking and allow-lists; no I/O."""
