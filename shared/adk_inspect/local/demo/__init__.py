"""Sample data, written by real ADK agents with a scripted model."""
