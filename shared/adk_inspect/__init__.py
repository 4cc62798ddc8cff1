"""A read-only, redacted, audited view of what agents built on ADK really did."""
