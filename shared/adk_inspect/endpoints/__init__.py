"""The pipeline, and one module of routes and handlers per function."""
