"""What happened in a session: calls, outcomes, rewinds, claims and findings. No I/O."""
