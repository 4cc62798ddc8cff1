"""What `adk-inspect doctor` checks, how it explains a failure, and the allow-lists it suggests."""
