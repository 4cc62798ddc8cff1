"""What ADK stores: the event model, decoding, and the conventions of a result. No I/O."""
